target: {command: sleep 600, dir: printer}
stop: {as: [docker, systemd, ctrl-c], grace: 100ms}
trials: 2
