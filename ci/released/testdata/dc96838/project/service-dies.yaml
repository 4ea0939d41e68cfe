target: {command: sh app.sh plain, dir: shell}
ready: ready
services: [{command: "sh -c 'echo up; sleep 0.2; exit 5'", ready: {line: ^up}}]
stop: {delay: 400ms}
trials: 2
