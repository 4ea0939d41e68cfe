# Its lock is a folder, which it never removes.
trap 'exit 0' TERM
mkdir app.lock
while :; do sleep 0.02 & wait; done
