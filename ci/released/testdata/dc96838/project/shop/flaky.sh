# Fails at its first launch.
if mkdir "$1/tried"; then echo "not yet" >&2; exit 1; fi
trap 'exit 0' TERM
echo ready
sleep 600 & wait
