target: {command: sh app.sh plain, dir: shell}
ready: ready
work: {accepted: {command: "true"}}
expect: {check: cat "$RACEWINDOW_ACCEPTED"}
trials: 2
