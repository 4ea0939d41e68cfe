# pod.yaml
# stopped as: kubernetes
#   migrate: finishes before the stop
#   proxy: its hook, TERM, KILL after 5s; waits for app, db
#   app: its hook, TERM, KILL after 5s
#   db: TERM, KILL after 5s
# not covered: migrate ran on this machine's programs, and not on its image or as its user
# not covered: proxy ran on this machine's programs, and not on its image or as its user
# not covered: app ran on this machine's programs, and not on its image or as its user
# not covered: db ran on this machine's programs, and not on its image or as its user
# rules: window orphans exit_within stopped_in_use order within crashes
# the image supplies what is not set here, and its STOPSIGNAL replaces a default TERM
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
