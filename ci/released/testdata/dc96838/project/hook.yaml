target: {command: sh app.sh unheard, dir: shell}
ready: ready
stop: {as: kubernetes, pre_stop: "echo leaving; exit 4", again: 5ms}
sentinel: {line: ^bye}
trials: 2
