target: {command: node node.js}
ready: {tcp: 8080}
stop: {delay: 200ms..300ms, grace: 7s}
