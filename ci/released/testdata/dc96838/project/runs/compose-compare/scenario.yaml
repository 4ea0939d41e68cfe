format: 1
version: 1
target:
  dir: /srv/app/shop
from: /srv/app/shop/compose.yaml
programs:
  app:
    host: true
    ready:
      line: ^ready
  db:
    host: true
stop:
  delay: 30ms
  skew: 250ms
expect:
  orphans: 0
  crashes: 0
trials: 3
