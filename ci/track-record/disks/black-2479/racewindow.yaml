x-record:
  program: black
  debian: black
  report: https://github.com/psf/black/issues/2479
  rule: intact
  shows: app.py was left empty
  trials: 20
target:
  command: black --quiet app.py
  setup: echo 'x = [1,2,3]' > app.py
stop: {as: full-disk}
