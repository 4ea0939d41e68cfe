x-record:
  program: git commit
  debian: git
  report: https://github.com/git-for-windows/git/pull/3492
  rule: check
  shows: object file \S+ is empty|objects/\S+ with 0 of
  settings:
    - {title: as it comes}
    - {title: core.fsync=all, flags: [--set, target.env.GIT_CONFIG_VALUE_0=all], fixes: true}
target:
  command: git commit --quiet --all --message second
  env:
    GIT_AUTHOR_NAME: test
    GIT_COMMITTER_NAME: test
    GIT_AUTHOR_DATE: 2020-01-01T00:00:00Z # so that each trial makes the same objects
    GIT_COMMITTER_DATE: 2020-01-01T00:00:00Z
    EMAIL: test@localhost
    GIT_CONFIG_COUNT: "1"
    GIT_CONFIG_KEY_0: core.fsync
    GIT_CONFIG_VALUE_0: ""
  setup: git init --quiet . && echo 1 > file && git add file && git commit --quiet --message first && echo 2 > file
stop: {as: power-cut}
expect: {check: git fsck --strict, intact: []}
