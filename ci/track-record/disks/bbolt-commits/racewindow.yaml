x-record:
  program: bbolt
  module: go.etcd.io/bbolt
  settings: [{title: power cut}, {title: full disk, flags: [--as, full-disk]}]
# The database is made before the launch, as bbolt says that a cut at that moment can ruin it.
target:
  command: ./driver store
  build: go build -o driver .
  setup: ./driver list
stop: {as: power-cut}
work:
  accepted: {line: '^stored (?P<id>\d+)'}
  kept: {command: ./driver list}
expect: {check: ./driver list, intact: []}
