# Another server reads a copy of the files.
copy=$(mktemp -d) && cp -R . "$copy" && cd "$copy" || exit
redis-server --port 0 --unixsocket socket --appendonly yes --save '' > /dev/null &
until [ "$(redis-cli -s socket ping 2> /dev/null)" = PONG ]; do kill -0 $! || exit; sleep 0.01; done
redis-cli -s socket smembers orders
kill -KILL $!
