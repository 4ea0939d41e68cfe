x-record:
  program: Commons Pool
  debian: libcommons-pool2-java
  budget: 2m
target:
  command: java -XX:TieredStopAtLevel=1 -cp .:/usr/share/java/commons-pool2.jar App
  build: javac -proc:none -cp /usr/share/java/commons-pool2.jar App.java
ready: {line: ^up}
stop: {delay: 0ms..50ms, grace: 3s}
workers:
  start: {line: '^made (?P<id>\d+)'}
  done: {line: '^destroyed (?P<id>\d+)'}
expect: {unfinished: 0} # a closed pool destroys what is idle, and what is returned to it
