target: {command: bash lost-trap.sh}
ready: lock
stop: {delay: 0ms..20ms, grace: 300ms}
expect: {leftovers: lock}
