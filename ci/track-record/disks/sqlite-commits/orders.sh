{
  echo "pragma synchronous = $SYNCHRONOUS;"
  for id in 1 2 3 4; do
    echo "insert into orders values ($id, randomblob(6000));"
    echo "select 'stored $id';"
  done
} | stdbuf -oL sqlite3 -bail shop.db
