format: 1
version: 1
target:
  dir: /srv/app/shop
from: /srv/app/shop/pod.yaml
programs:
  migrate:
    host: true
  proxy:
    host: true
    ready:
      line: ^ready
  app:
    host: true
    ready:
      line: ^ready
  db:
    host: true
stop:
  delay: 30ms
  skew: 250ms
sentinel:
  line: ^draining
  of: app
expect:
  window: 5s
  orphans: 0
  order:
    - [app.exit, db.exit]
  within:
    - from: app.exit
      to: proxy.exit
      max: 5s
  crashes: 0
trials: 3
