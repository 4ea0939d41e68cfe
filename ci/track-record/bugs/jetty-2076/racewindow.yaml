x-record:
  program: Jetty
  debian: libjetty9-java
  report: https://github.com/jetty/jetty.project/issues/2076
  rule: dropped_requests
  shows: read before the signal|after the server had read
  trials: 20
  budget: 0s
target:
  command: java -XX:TieredStopAtLevel=1 -cp .:/usr/share/java/jetty9-server.jar:/usr/share/java/jetty9-util.jar:/usr/share/java/jetty9-http.jar:/usr/share/java/jetty9-io.jar:/usr/share/java/servlet-api.jar App
  build: javac -proc:none -cp /usr/share/java/jetty9-server.jar:/usr/share/java/jetty9-util.jar:/usr/share/java/jetty9-http.jar:/usr/share/java/jetty9-io.jar:/usr/share/java/servlet-api.jar App.java
ready: {tcp: 8080}
load: {http: "http://127.0.0.1:8080/", concurrency: 2}
stop: {delay: 100ms..300ms}
