from: shop/hooks.yaml
programs:
  migrate: {host: true}
  flaky: {host: true, ready: {line: ^ready}}
  web: {host: true, ready: {line: ^ready}}
expect:
  order: [[web.exit, flaky.pre_stop, flaky.signal, flaky.exit]]
trials: 2
