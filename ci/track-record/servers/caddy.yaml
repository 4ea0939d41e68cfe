# As a proxy.
target: {command: caddy run}
services:
  - {command: uvicorn --port 8000 --log-level warning apps:asgi, ready: {tcp: 8000}}
ready: {http: "http://localhost:8080/"}
