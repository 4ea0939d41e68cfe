target: {command: ./faulty hang-again, dir: faulty, build: CGO_ENABLED=0 go build -trimpath -o faulty main.go}
ready: {line: ^ready}
stop: {grace: 300ms}
restart: {within: 500ms}
trials: 2
