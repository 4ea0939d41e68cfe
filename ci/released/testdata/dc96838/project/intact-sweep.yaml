target: {command: sh saver.sh 0, dir: saver}
stop: {signal: KILL}
expect:
  intact: [{replaced: true}]
