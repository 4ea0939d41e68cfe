# The shop's app is replaced while nginx and Redis stay up. Each order that was answered must be in Redis.
version: 1
from: ../../fixtures/shop/after/compose.yaml
programs: {web: {host: true}, app: {host: true}, db: {host: true}} # this machine's programs stand in for the images
load: {http: "http://localhost:8080/orders/{id}", concurrency: 4}
rollout: app
work:
  kept: {command: "redis-cli lrange orders 0 -1 | cut -d/ -f3", in: db}
expect: {downtime: 10s}
trials: 5
