<Configuration>
  <Appenders>
    <File name="file" fileName="app.log"><PatternLayout pattern="%m%n"/></File>
    <Async name="async"><AppenderRef ref="file"/></Async>
  </Appenders>
  <Loggers><Root level="info"><AppenderRef ref="async"/></Root></Loggers>
</Configuration>
