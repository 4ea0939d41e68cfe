# compose.yaml
# stopped as: compose
#   app: TERM, KILL after 10s
#   db: TERM, KILL after 10s
# not covered: compose.yaml:7: mem_limit of app is not applied
# not covered: app ran on this machine's programs, and not on its image or as its user
# not covered: db ran on this machine's programs, and not on its image or as its user
# rules: orphans exit_within stopped_in_use crashes
# the image supplies what is not set here, and its STOPSIGNAL replaces a default TERM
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
