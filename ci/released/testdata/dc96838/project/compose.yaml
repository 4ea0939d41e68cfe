from: shop/compose.yaml
programs:
  app: {host: true, ready: {line: ^ready}}
  db: {host: true}
stop: {delay: 30ms}
trials: 3
