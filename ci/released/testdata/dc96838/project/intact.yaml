target: {command: sh saver.sh 0.1, dir: saver}
stop: {as: ctrl-c}
restart: true
expect:
  intact: [{file: state.json, as: json}, index, journal, "*.missing"]
trials: 4
