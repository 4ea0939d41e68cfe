# Two shutdown hooks that race: Java writes to a journal that the other hook has closed.
version: 1
target:
  command: java Journal
  dir: ../../fixtures/racing-hooks/after
  build: javac Journal.java
ready: {line: ^ready}
stop: {delay: 0ms..20ms, grace: 2s}
