#!/bin/sh
jars=/usr/share/java
exec java -cp $jars/netty-transport.jar:$jars/netty-common.jar:$jars/netty-buffer.jar:$jars/netty-resolver.jar Show.java
