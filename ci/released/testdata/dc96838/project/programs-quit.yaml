programs:
  db: {command: python3 -S db.py --linger, dir: actors, ready: {tcp: 6000}}
  app: {command: python3 -S app.py db --frail, dir: actors, ready: {line: ^ready}}
stop: {delay: 30ms}
trials: 3
