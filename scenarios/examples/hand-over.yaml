# A successor that binds the port anew, by SO_REUSEPORT. What waits in the old listener's queue is lost.
version: 1
target:
  command: python3 server.py
  dir: ../../fixtures/hand-over/after
load: {http: "http://127.0.0.1:8080/"}
reload: {signal: USR2, watch: 200ms}
trials: 10
