x-record:
  program: git commit
  debian: git
  trials: 300
  budget: 3m
# The second life is the same commit again, which a lock that was left behind would block.
target:
  command: git commit --quiet --all --allow-empty --message second
  env: {GIT_AUTHOR_NAME: test, GIT_COMMITTER_NAME: test, EMAIL: test@localhost}
  setup: git init --quiet . && echo 1 > file && git add file && git commit --quiet --message first && echo 2 > file
stop: {as: ctrl-c, grace: 2s}
restart: true
# COMMIT_EDITMSG is rewritten in place, and is only a draft.
expect: {check: git fsck --strict, intact: []}
