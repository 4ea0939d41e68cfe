x-record:
  program: Caddy
  debian: caddy
  needs: [uvicorn, python3-websockets]
  report: https://github.com/caddyserver/caddy/issues/5471
  rule: ended_streams
  shows: the reload ended
  trials: 20
  budget: 0s
target: {command: caddy run}
services: [{command: "uvicorn --port 8000 --lifespan off --log-level warning app:app", ready: {tcp: 8000}}]
load: {websocket: "ws://localhost:8080/", concurrency: 2}
reload: {command: caddy reload --force}
expect: {ended_streams: 0}
