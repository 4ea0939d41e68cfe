# A program that polls for its stop file in another folder.
version: 1
target:
  command: sh app.sh
  dir: ../../fixtures/stop-file/after
ready: ready
stop: {file: stop.flag, grace: 500ms}
trials: 10
