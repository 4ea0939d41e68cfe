target: {command: node h2.js, dir: server}
ready: {tcp: 8080}
load: {http: "http://localhost:8080/", connections: http2, concurrency: 2}
stop: {delay: 150ms}
expect: {dropped_requests: 0, order: [[signal, goaway, exit]]}
trials: 2
