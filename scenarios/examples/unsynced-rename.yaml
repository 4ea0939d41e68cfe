# A tool that renames a new file into place with no fsync, so that a power cut can leave that empty.
version: 1
target:
  command: python3 bump.py
  dir: ../../fixtures/unsynced-rename/after
stop: {as: power-cut}
