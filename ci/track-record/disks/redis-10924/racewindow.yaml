x-record:
  program: Redis, ACL SAVE
  debian: redis-server
  report: https://github.com/redis/redis/pull/10924
  rule: intact
  shows: users.acl was left empty
  trials: 15
target:
  command: redis-server --aclfile users.acl --save ''
  setup: echo 'user reader on nopass +get' > users.acl
  finishes: false
ready: {line: Ready to accept}
load: {command: redis-cli acl save}
stop: {as: power-cut, delay: 50ms..100ms}
restart: {watch: 0s}
