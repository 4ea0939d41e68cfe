# A tool that rewrites its configuration in place, so that Ctrl-C can leave that empty.
version: 1
target:
  command: python3 bump.py
  dir: ../../fixtures/rewrite-config/after
stop: {as: ctrl-c}
expect: {intact: [config.json]}
