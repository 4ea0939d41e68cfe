# Starts one more worker after its sentinel, and leaves it running.
trap 'echo "token $TOKEN"; : >stopping; : >started/2; sleep 600 & exit 1' TERM
: >app.lock; : >started/1; : >done/1
echo up
while true; do sleep 0.01; done
