x-record:
  program: HikariCP
  debian: libhikaricp-java
  needs: [libh2-java, libslf4j-java]
  budget: 3m
target:
  command: java -XX:TieredStopAtLevel=1 -cp .:/usr/share/java/HikariCP.jar:/usr/share/java/h2.jar:/usr/share/java/slf4j-api.jar:/usr/share/java/slf4j-nop.jar App
  build: javac -proc:none -cp /usr/share/java/HikariCP.jar:/usr/share/java/h2.jar:/usr/share/java/slf4j-api.jar:/usr/share/java/slf4j-nop.jar App.java
ready: {line: ^up}
stop: {delay: 0ms..50ms, grace: 3s}
expect: {crashes: 0} # a closed pool throws SQLException, and nothing else
