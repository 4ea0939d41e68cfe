x-record:
  program: nxadm/tail
  module: github.com/nxadm/tail
  report: https://github.com/nxadm/tail/issues/67
  rule: lost
  shows: not kept
  shows_blind: never done # a line was written, and never read
  trials: 20
  budget: 0s
target:
  command: ./driver
  build: go build -o driver .
ready: {line: ^up}
stop: {delay: 300ms..400ms, grace: 1s} # between two polls
work:
  accepted: {line: '^wrote (?P<id>\d+)'}
  kept: {line: '^read (?P<id>\d+)'}
expect:
  lost: 0 # StopAtEOF "stops tailing as soon as the end of the file is reached"
  doubled: 0
  exit: [0]
