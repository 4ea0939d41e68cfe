# The steps by which nginx and gunicorn take up a new binary: USR2 starts a second master, and once
# that has its workers, the first is stopped by the signal that is given.
kill -USR2 "$MAINPID"
sleep 1
kill "-$1" "$MAINPID"
