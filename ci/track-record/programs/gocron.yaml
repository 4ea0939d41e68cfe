target:
  command: ./driver
  dir: ../drivers
  build: go build -modfile="$VERSIONS.mod" -o driver ./gocron
  env: {VERSIONS: broken}
ready: {line: ^done 1$}
stop: {delay: 0ms..30ms, grace: 1s}
sentinel: {line: ^stopped}
workers:
  start: {line: '^start (?P<id>\d+)'}
  done: {line: '^done (?P<id>\d+)'}
expect:
  unfinished: 0
  order: [[done, sentinel]] # no job runs once Stop has returned
