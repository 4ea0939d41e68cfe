target: {command: "puma --bind tcp://127.0.0.1:8080 --workers 2 --threads 4 config.ru"}
ready: {line: Worker 1 .*booted}
