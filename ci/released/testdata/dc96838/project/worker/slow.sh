# The second life makes up for the missing jobs, more slowly than it may.
trap 'exit 0' TERM
echo ready
if [ -e lived ]; then
	for id in $(seq 100); do : >"done/$id"; sleep 0.05; done
fi
: >lived
while :; do sleep 0.02 & wait; done
