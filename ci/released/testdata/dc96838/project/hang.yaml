target: {command: ./faulty hang, dir: faulty, build: CGO_ENABLED=0 go build -trimpath -o faulty main.go}
ready: {line: ^ready}
stop: {grace: 300ms}
trials: 2
