x-record:
  program: Log4j
  debian: liblog4j2-java
  budget: 4m
target:
  command: java -XX:TieredStopAtLevel=1 -cp .:/usr/share/java/log4j-core.jar:/usr/share/java/log4j-api.jar App
  build: javac -proc:none -cp /usr/share/java/log4j-core.jar:/usr/share/java/log4j-api.jar App.java
ready: {line: ^up}
stop: {delay: 0ms..50ms, grace: 2s}
work:
  accepted: {line: '^logged (?P<id>\d+)'}
  kept: {line: 'entry (?P<id>\d+)', in: app.log}
expect: {lost: 0}
