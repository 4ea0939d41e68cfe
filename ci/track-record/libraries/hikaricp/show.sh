#!/bin/sh
jars=/usr/share/java
exec java -cp $jars/HikariCP.jar:$jars/h2.jar:$jars/slf4j-api.jar:$jars/slf4j-nop.jar Show.java
