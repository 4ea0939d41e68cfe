programs:
  db: {command: python3 -S db.py, dir: actors, ready: {tcp: 6000}}
  cache: {command: sh idle.sh, dir: actors, ready: {line: ^ready}}
  app: {command: python3 -S app.py db, dir: actors, needs: [db, cache], ready: {line: ^ready}}
stop: {grace: 1s}
chaos: {freeze: [cache], kill: [db]}
trials: 2
