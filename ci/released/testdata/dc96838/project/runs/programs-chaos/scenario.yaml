format: 1
version: 1
target:
  dir: /srv/app/actors
programs:
  db:
    command: [python3, -S, db.py]
    dir: /srv/app/actors
    ready:
      tcp: 6000
  cache:
    command: [sh, idle.sh]
    dir: /srv/app/actors
    ready:
      line: ^ready
  app:
    command: [python3, -S, app.py, db]
    dir: /srv/app/actors
    ready:
      line: ^ready
    needs: [db, cache]
stop:
  delay: 0s..20ms
  grace: 1s
  skew: 250ms
chaos:
  freeze: [cache]
  kill: [db]
expect:
  orphans: 0
  crashes: 0
trials: 2
