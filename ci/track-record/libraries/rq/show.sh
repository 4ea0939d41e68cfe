#!/bin/sh
dir=$(mktemp -d) || exit 2
redis-server --port 0 --unixsocket "$dir/socket" --save '' > /dev/null &
trap 'kill $!; rm -rf "$dir"' EXIT
sleep 1
/usr/bin/python3 -B show.py "$dir/socket"
