# hang-jvm.yaml
# ready: line ^ready
# rules: orphans exit_within crashes
version: 1
target:
  command: [java, '-Xshare:auto', '-XX:TieredStopAtLevel=1', Stuck]
  dir: /srv/app/java
  build: javac Stuck.java
ready:
  line: ^ready
stop:
  signal: TERM
  to: process
  delay: 0s..20ms
  grace: 300ms
  settle: 100ms
  pid1: false
expect:
  orphans: 0
  exit_within: 300ms
  crashes: 0
trials: 1
