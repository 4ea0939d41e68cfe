x-record:
  program: LevelDB
  debian: libleveldb-dev
  needs: [g++]
  report: https://github.com/google/leveldb/issues/193
  rule: check
  shows: is there, and key \d+ is not
# Keys are put in turn, with no sync. The last may be lost, but none before one that is kept.
target:
  command: ./driver put
  build: g++ -g -o driver main.cc -lleveldb
stop: {as: power-cut}
expect: {check: ./driver check, intact: []}
