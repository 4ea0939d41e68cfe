x-record:
  program: goleveldb
  module: github.com/syndtr/goleveldb
  report: https://github.com/syndtr/goleveldb/pull/351
  rule: recovers
  shows: manifest corrupted
target:
  command: ./driver
  build: go build -o driver .
  setup: ./driver
stop: {as: power-cut}
restart: true
expect: {intact: []}
