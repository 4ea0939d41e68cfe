# $1 names what it does besides waiting for TERM.
trap ': >stopping; sleep 0.02; echo bye; exit 0' TERM
case $1 in
orphans) for _ in $(seq 40); do sleep 600 & done ;;
litter) for n in $(seq 40); do : >"$n.tmp"; done ;;
chatty) seq 1500 ;;
early) echo "no settings" >&2; exit 3 ;;
silent) exec sleep 600 ;;
unheard) exec 2>/dev/null ;;
deaf) trap '' TERM ;;
forks) mkdir -p started/a; (sleep 0.01; : >started/a/1; : >started/a/1) & ;;
esac
: >ready
while :; do sleep 0.02 & wait $!; done
