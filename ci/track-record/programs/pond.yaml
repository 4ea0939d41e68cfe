target:
  command: ./driver
  dir: ../drivers
  build: go build -modfile="$VERSIONS.mod" -o driver ./pond
  env: {VERSIONS: broken}
ready: {line: ^up}
stop: {delay: 0ms..30ms, grace: 1s}
expect: {crashes: 0}
