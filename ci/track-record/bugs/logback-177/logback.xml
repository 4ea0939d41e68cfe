<configuration>
  <appender name="file" class="ch.qos.logback.core.FileAppender">
    <file>app.log</file>
    <encoder><pattern>%msg%n</pattern></encoder>
  </appender>
  <appender name="async" class="ch.qos.logback.classic.AsyncAppender"><appender-ref ref="file"/></appender>
  <root><appender-ref ref="async"/></root>
</configuration>
