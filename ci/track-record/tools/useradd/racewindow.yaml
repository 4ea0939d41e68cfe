x-record:
  program: useradd --prefix
  debian: passwd
  trials: 10
  budget: 2m
# Each file must be the old or the new, and no lock may keep another user from being added.
target:
  command: sh -c 'exec useradd --prefix "$PWD" --no-log-init first'
  setup: |
    mkdir etc && touch etc/login.defs
    echo root:x:0:0::/root:/bin/sh > etc/passwd && echo 'root:*:::::::' > etc/shadow
    echo root:x:0: > etc/group && echo 'root:*::' > etc/gshadow
  env: {SOURCE_DATE_EPOCH: 1600000000}
stop: {as: ctrl-c, grace: 20s} # it tries for 15 s to write a lock
expect:
  intact: [etc/passwd, etc/shadow, etc/group, etc/gshadow]
  check: useradd --prefix "$PWD" --no-log-init second
