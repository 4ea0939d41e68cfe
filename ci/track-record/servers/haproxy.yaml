# As a proxy, in master-worker mode. USR1 is its graceful stop.
target: {command: haproxy -W -db -f haproxy.cfg}
services:
  - {command: uvicorn --port 8000 --log-level warning apps:asgi, ready: {tcp: 8000}}
ready: {http: "http://localhost:8080/"}
stop: {signal: USR1}
