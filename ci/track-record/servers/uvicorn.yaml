target:
  command: uvicorn --port 8080 --log-level warning apps:asgi
ready: {tcp: 8080}
stop: {delay: 200ms..300ms, grace: 7s}
