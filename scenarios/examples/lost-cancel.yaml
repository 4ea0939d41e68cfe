# A lost cancellation: an asyncio task that waits for another to be cancelled swallows its own.
version: 1
target:
  command: python3 consumer.py
  dir: ../../fixtures/lost-cancel/after
ready: {line: ^ready}
stop: {delay: 0ms..50ms, grace: 1s}
