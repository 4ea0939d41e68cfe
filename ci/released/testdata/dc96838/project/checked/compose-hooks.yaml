# compose-hooks.yaml
# stopped as: compose
#   migrate: finishes before the stop
#   flaky: its hook, TERM, KILL after 10s; waits for web
#   web: its hook, TERM, KILL after 10s
# not covered: migrate ran on this machine's programs, and not on its image or as its user
# not covered: flaky ran on this machine's programs, and not on its image or as its user
# not covered: web ran on this machine's programs, and not on its image or as its user
# rules: orphans exit_within stopped_in_use order crashes
# the image supplies what is not set here, and its STOPSIGNAL replaces a default TERM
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
