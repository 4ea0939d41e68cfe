# nginx in front of an app that keeps orders in Redis. Nothing tells Compose that the app needs Redis.
from: ../../fixtures/shop/after/compose.yaml
load: {http: "http://localhost:8080/orders/{id}", concurrency: 4}
stop: {delay: 20ms..50ms}
trials: 20
