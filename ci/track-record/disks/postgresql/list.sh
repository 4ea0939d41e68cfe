# It asks the server if that is up, and else opens the files by itself.
psql -h localhost -Atc 'select id from orders' 2> /dev/null && exit
echo 'select id from orders' | postgres --single -D /tmp/data postgres 2> /dev/null | sed -n 's/.*id = "\([0-9]*\)".*/\1/p'
