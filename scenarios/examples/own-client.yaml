# A protocol that racewindow does not speak: your own client says whether all went well.
version: 1
target:
  command: python3 server.py
  dir: ../../fixtures/own-client/after
ready: {line: listening}
load: {command: python3 client.py}
stop: {delay: 100ms..200ms, settle: 5s}
expect: {load_exit: [0]}
trials: 10
