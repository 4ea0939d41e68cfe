target: {command: java -Xshare:auto -XX:TieredStopAtLevel=1 Stuck, dir: java, build: javac Stuck.java}
ready: {line: ^ready}
stop: {grace: 300ms}
trials: 1
