# Each mode prints the id of a shell, which then blocks in a known place.
. lib/lib.sh

block() {
	echo "$BASHPID"
	read -r # at:block
}

outer() {
	block # at:outer
}

evaluate() {
	eval "$(printf ':\n:\n:\nblock')" # at:evaluate
}

leave() {
	exit 0
}

# The child tells who waits for it.
waited=(sh -c 'echo $PPID; read line')

case $1 in
builtin)
	echo $$
	read -r # at:builtin
	;;
child)
	for _ in 1; do
		"${waited[@]}" # at:child
		:
	done
	;;
pipeline)
	true | sh -c 'echo $PPID; exec sleep 600' # at:pipeline
	;;
functions)
	outer # at:functions
	;;
library)
	through outer # at:library
	;;
sourced)
	. lib/top.sh # at:sourced
	;;
moved)
	cd /
	outer # at:moved
	;;
subshell)
	(
		outer # at:subshell
		:
	)
	;;
substitution)
	exec 3>&1
	: "$(block >&3)" # at:substitution
	;;
list)
	exec 3>&1
	for _ in $("${waited[@]}" >&3); do # at:list
		:
	done
	;;
eval)
	evaluate # at:eval
	;;
made)
	eval "$(printf 'made() {\n:\nblock\n}')"
	made # at:made
	;;
trap-string)
	trap 'echo $$; read -r' USR1
	kill -USR1 $$
	;;
trap-function)
	trap outer USR1
	kill -USR1 $$
	;;
exit-trap)
	trap outer EXIT
	leave
	;;
error-trap)
	trap outer ERR
	false
	;;
redirected-group)
	echo $$
	{
		:
	} <"$2"
	;;
calls)
	echo $$
	read -r
	cd . # at:cd
	through cd .
	eval 'cd .' # at:eval-cd
	true | true # at:pipe
	;;
esac
