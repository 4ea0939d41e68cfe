target: {command: python3 printer.py, dir: printer}
ready: ready
sentinel: {line: stopping}
trials: 2
