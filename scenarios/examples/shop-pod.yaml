# nginx in front of an app that keeps orders in Redis. As ordinary containers, all three stop at once.
from: ../../fixtures/shop/after/pod.yaml
load: {http: "http://localhost/orders/{id}", concurrency: 4}
stop: {delay: 20ms..50ms}
trials: 20
