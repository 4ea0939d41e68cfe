target: {command: timeout 30 sleep 30}
ready: {exec: ^timeout}
stop: {delay: 0ms..20ms}
