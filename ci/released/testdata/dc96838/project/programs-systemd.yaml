programs:
  parent: {command: "sh -c '(trap \"\" TERM; echo ready; exec sleep 600) & trap \"exit 0\" TERM; wait'", dir: shell, ready: {line: ^ready}}
  idle: {command: sh idle.sh, dir: actors, needs: [parent], ready: {line: ^ready}, stop: {pre_stop: "true"}}
stop: {as: systemd, grace: 300ms}
trials: 2
