format: 1
version: 1
target:
  dir: /srv/app/shop
from: /srv/app/shop/hooks.yaml
programs:
  migrate:
    host: true
  flaky:
    host: true
    ready:
      line: ^ready
  web:
    host: true
    ready:
      line: ^ready
stop:
  delay: 0s..20ms
  skew: 250ms
expect:
  orphans: 0
  order:
    - [web.exit, flaky.pre_stop, flaky.signal, flaky.exit]
  crashes: 0
trials: 2
