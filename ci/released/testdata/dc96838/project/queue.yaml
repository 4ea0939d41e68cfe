target: {command: ./queue, dir: queue, build: CGO_ENABLED=0 go build -trimpath -o queue main.go}
ready: {line: ^ready}
stop: {delay: 0ms..20ms, grace: 5s}
