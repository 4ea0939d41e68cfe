target: {command: python3 server.py, dir: server}
ready: {http: "http://localhost:8080/", status: 200}
load: {http: "http://localhost:8080/work", concurrency: 2}
stop: {delay: 50ms}
events: {open: {tcp: 8080}, shut: {closed: 8080}, ran: {exec: "server"}}
expect: {dropped_requests: 0, keeps_serving: 1s}
trials: 2
