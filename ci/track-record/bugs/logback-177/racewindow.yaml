x-record:
  program: Logback's AsyncAppender
  debian: liblogback-java
  report: https://github.com/qos-ch/logback/pull/177
  rule: lost
  shows: not kept
  budget: 2m
target:
  command: java -XX:TieredStopAtLevel=1 -cp .:/usr/share/java/logback-classic.jar:/usr/share/java/logback-core.jar:/usr/share/java/slf4j-api.jar App
  build: javac -proc:none -cp /usr/share/java/logback-classic.jar:/usr/share/java/logback-core.jar:/usr/share/java/slf4j-api.jar App.java
ready: {line: ^up}
stop: {delay: 0ms..50ms, grace: 2s}
work:
  accepted: {line: '^logged (?P<id>\d+)'}
  kept: {line: 'entry (?P<id>\d+)', in: app.log}
expect: {lost: 0}
