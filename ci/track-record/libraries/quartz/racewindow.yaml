x-record:
  program: Quartz
  debian: libquartz2-java
  needs: [libslf4j-java]
  budget: 2m
target:
  command: java -XX:TieredStopAtLevel=1 -cp .:/usr/share/java/quartz2.jar:/usr/share/java/slf4j-api.jar:/usr/share/java/slf4j-nop.jar App
  build: javac -proc:none -cp /usr/share/java/quartz2.jar:/usr/share/java/slf4j-api.jar:/usr/share/java/slf4j-nop.jar App.java
ready: {line: ^up}
stop: {delay: 0ms..120ms, grace: 3s}
sentinel: {line: ^stopped}
workers:
  start: {line: '^start (?P<id>\d+)'}
  done: {line: '^done (?P<id>\d+)'}
expect: {starts_after_sentinel: 0, unfinished: 0} # shutdown(true) returns once all jobs have ended
