# Each reload ends all streams. It does so politely, and yet every client must connect again.
version: 1
target:
  command: node feed.js
  dir: ../../fixtures/reload-streams/after
load: {sse: "http://127.0.0.1:8080/events", concurrency: 4}
reload: {signal: HUP, until: {line: reloaded}, watch: 200ms}
expect: {ended_streams: 0}
trials: 10
