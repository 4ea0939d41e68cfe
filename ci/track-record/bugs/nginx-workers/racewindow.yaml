x-record:
  program: nginx
  debian: nginx
  needs: [uvicorn, python3-websockets]
  report: https://github.com/kubernetes/ingress-nginx/pull/1088
  rule: reloads
  shows: worker process is shutting down
  trials: 5
  budget: 0s
target: {command: "nginx -e stderr -p . -c nginx.conf -g 'user root;'"}
services: [{command: "uvicorn --port 8000 --lifespan off --log-level warning app:app", ready: {tcp: 8000}}]
load: {websocket: "ws://localhost:8080/", concurrency: 2}
reload: {signal: HUP}
stop: {grace: 3s}
