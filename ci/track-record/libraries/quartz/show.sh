#!/bin/sh
jars=/usr/share/java
exec java -cp $jars/quartz2.jar:$jars/slf4j-api.jar:$jars/slf4j-nop.jar Show.java
