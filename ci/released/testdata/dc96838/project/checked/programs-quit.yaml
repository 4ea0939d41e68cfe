# programs-quit.yaml
# stopped as: compose
#   db: TERM, KILL after 10s
#   app: TERM, KILL after 10s
# rules: orphans exit_within stopped_in_use crashes
version: 1
target:
  dir: /srv/app/actors
programs:
  db:
    command: [python3, -S, db.py, --linger]
    dir: /srv/app/actors
    ready:
      tcp: 6000
  app:
    command: [python3, -S, app.py, db, --frail]
    dir: /srv/app/actors
    ready:
      line: ^ready
stop:
  delay: 30ms
  skew: 250ms
expect:
  orphans: 0
  crashes: 0
trials: 3
