programs:
  stuck: {command: ./faulty hang, dir: faulty, build: CGO_ENABLED=0 go build -trimpath -o faulty main.go, ready: {line: ^ready}, stop: {grace: 300ms}}
  crasher: {command: ./faulty panic, dir: faulty, build: CGO_ENABLED=0 go build -trimpath -o faulty main.go, needs: [stuck], ready: {line: ^ready}}
  parent: {command: sh app.sh orphans, dir: shell, needs: [crasher], ready: ready, stop: {to: process}}
  unheard: {command: "sh -c 'exec sh idle.sh 2>/dev/null'", dir: actors, needs: [parent], ready: {line: ^ready}}
stop: {as: systemd-mixed}
expect:
  exit: [0]
  within: [{from: signal, to: exit, max: 100ms}, {from: parent.exit, to: stuck.exit, max: 5s}]
trials: 2
