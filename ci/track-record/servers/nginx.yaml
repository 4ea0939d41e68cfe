# As a proxy. QUIT is its graceful stop.
target:
  command: nginx -e stderr -p . -c nginx.conf
  user: nobody
  build: openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem && chmod a+r key.pem
services:
  - {command: uvicorn --port 8000 --log-level warning apps:asgi, ready: {tcp: 8000}}
ready: {http: "https://localhost:8443/"}
stop: {signal: QUIT, delay: 200ms..300ms, grace: 7s}
