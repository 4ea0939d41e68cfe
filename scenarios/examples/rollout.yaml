# A server that stops well, in a Deployment with no readiness probe and no preStop.
version: 1
from: ../../fixtures/rollout/after/deploy.yaml
programs: {web: {host: true}} # this machine's Python stands in for the image
load: {http: "http://localhost:8080/", concurrency: 4}
rollout: web
stop: {lag: 300ms}
trials: 5
