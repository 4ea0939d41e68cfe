from: shop/pod.yaml
programs:
  migrate: {host: true}
  proxy: {host: true, ready: {line: ^ready}}
  app: {host: true, ready: {line: ^ready}}
  db: {host: true}
stop: {delay: 30ms}
sentinel: {line: ^draining, of: app}
expect:
  window: 5s
  order: [[app.exit, db.exit]]
  within: [{from: app.exit, to: proxy.exit, max: 5s}]
trials: 3
