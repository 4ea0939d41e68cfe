x-record:
  program: gzip --synchronous
  debian: gzip
target:
  command: gzip --synchronous numbers
  setup: seq 300000 > numbers
stop: {as: power-cut}
