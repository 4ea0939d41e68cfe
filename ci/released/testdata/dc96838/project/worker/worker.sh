# The first life takes jobs 1 to 3, and finishes only the first. $1 says what the second does.
trap 'echo stopping; exit 0' TERM
take() { echo "took $1"; }
finish() { echo "$1" >>results; : >"done/$1"; }
if [ -e lived ]; then
	case $1 in
	quit) echo "already running" >&2; exit 1 ;;
	chatty) seq 1500 ;;
	esac
	echo ready
	take 1; finish 1
	take 2; finish 2
	echo drained
else
	: >lived
	take 1; finish 1
	take 2
	take 3
	echo ready
fi
until [ -e stop.flag ]; do sleep 0.02 & wait; done
echo stopping
