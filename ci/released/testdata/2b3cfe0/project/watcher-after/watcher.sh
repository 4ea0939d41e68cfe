# Starts no worker once it is stopping.
trap 'echo "token $TOKEN"; : >stopping; echo saved >>state; echo bye >>app.log; rm app.lock; exit 0' TERM
: >app.lock; : >started/1; : >done/1
echo up
while true; do sleep 0.01; done
