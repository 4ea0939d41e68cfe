target: {command: sh worker.sh chatty, dir: worker, setup: mkdir done}
ready: {line: ^ready}
sentinel: {line: ^stopping}
workers: {start: {line: 'took (?P<id>\d+)'}, done: "done/{id}"}
restart: {until: {line: ^drained}}
work:
  accepted: {command: seq 3}
  kept: {command: cat results}
expect:
  lost: 0
  doubled: 0
  duplicates: 0
  unfinished: 0
  leftovers: [lived]
  check: sort -u results | diff "$RACEWINDOW_ACCEPTED" - >&2
trials: 2
