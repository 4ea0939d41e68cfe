format: 1
version: 1
target:
  dir: /srv/app
programs:
  stuck:
    command: [./faulty, hang]
    dir: /srv/app/faulty
    build: CGO_ENABLED=0 go build -trimpath -o faulty main.go
    ready:
      line: ^ready
    stop:
      grace: 300ms
  crasher:
    command: [./faulty, panic]
    dir: /srv/app/faulty
    build: CGO_ENABLED=0 go build -trimpath -o faulty main.go
    ready:
      line: ^ready
    needs: [stuck]
  parent:
    command: [sh, app.sh, orphans]
    dir: /srv/app/shell
    ready:
      file: ready
    needs: [crasher]
    stop:
      to: process
  unheard:
    command: [sh, -c, exec sh idle.sh 2>/dev/null]
    dir: /srv/app/actors
    ready:
      line: ^ready
    needs: [parent]
stop:
  as: [systemd-mixed]
  delay: 0s..20ms
  skew: 250ms
  aim: crasher
expect:
  orphans: 0
  exit: ["0"]
  within:
    - from: signal
      to: exit
      max: 100ms
    - from: parent.exit
      to: stuck.exit
      max: 5s
  crashes: 0
trials: 2
