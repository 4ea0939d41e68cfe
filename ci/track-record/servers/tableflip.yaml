target: {command: ./server, dir: tableflip, build: go build -o server .}
ready: server.pid
