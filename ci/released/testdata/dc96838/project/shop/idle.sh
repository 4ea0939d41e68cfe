trap 'exit 0' TERM
echo ready
sleep 600 & wait
