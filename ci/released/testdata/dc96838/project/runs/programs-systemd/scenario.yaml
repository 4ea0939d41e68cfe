format: 1
version: 1
target:
  dir: /srv/app
programs:
  parent:
    command: [sh, -c, (trap "" TERM; echo ready; exec sleep 600) & trap "exit 0" TERM; wait]
    dir: /srv/app/shell
    ready:
      line: ^ready
  idle:
    command: [sh, idle.sh]
    dir: /srv/app/actors
    ready:
      line: ^ready
    needs: [parent]
    stop:
      pre_stop: "true"
stop:
  as: [systemd]
  delay: 0s..20ms
  grace: 300ms
  skew: 250ms
expect:
  orphans: 0
  crashes: 0
trials: 2
