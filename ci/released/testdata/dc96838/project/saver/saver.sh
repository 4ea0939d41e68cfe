# Rewrites state.json in place, replaces index, and appends to journal.
: >state.json
: >emptied
sleep "$1"
printf '{"count":' >>state.json
: >begun
sleep "$1"
echo ' 2}' >>state.json
echo two >index.new
mv index.new index
echo two >>journal
