x-record:
  program: Netty's event loops
  debian: libnetty-java
  budget: 2m
target:
  command: java -XX:TieredStopAtLevel=1 -cp .:/usr/share/java/netty-transport.jar:/usr/share/java/netty-common.jar:/usr/share/java/netty-buffer.jar:/usr/share/java/netty-resolver.jar App
  build: javac -proc:none -cp /usr/share/java/netty-transport.jar:/usr/share/java/netty-common.jar:/usr/share/java/netty-buffer.jar:/usr/share/java/netty-resolver.jar App.java
ready: {line: ^up}
stop: {delay: 0ms..50ms, grace: 3s}
work:
  accepted: {line: '^accepted (?P<id>\d+)'}
  kept: {line: '^ran (?P<id>\d+)'}
expect: {lost: 0} # a task is either rejected or run
