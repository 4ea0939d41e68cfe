target:
  command: gunicorn --bind 127.0.0.1:8080 --workers 2 apps:wsgi
ready: {http: "http://localhost:8080/"}
stop: {delay: 200ms..300ms, grace: 7s}
