# A tool that checks each write but not its close, and so on a full disk renames an unfinished file into place.
version: 1
target:
  command: ./number
  dir: ../../fixtures/unchecked-close/after
  build: cc -g -o number main.c
  setup: seq 20000 > list.txt
stop: {as: full-disk}
