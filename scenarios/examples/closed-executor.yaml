# An executor that is shut down under its feeder: Java finds itself running, and the job is rejected.
version: 1
target:
  command: java Feeder
  dir: ../../fixtures/closed-executor/after
  build: javac Feeder.java
ready: {line: ^ready}
stop: {delay: 0ms..50ms, grace: 2s}
