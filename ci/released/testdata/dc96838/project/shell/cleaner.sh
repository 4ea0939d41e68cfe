# A second TERM cuts its clean-up short.
trap 'trap - TERM; : >app.lock; echo saved >>state; rm app.lock; exit 0' TERM
: >ready
sleep 600 & wait
