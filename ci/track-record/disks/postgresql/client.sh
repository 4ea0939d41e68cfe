# The client's own file is not the target's, and so loses nothing.
id=0
while id=$((id + 1)); do
  if psql -h localhost -qc "insert into orders values ($id)" 2> /dev/null; then echo $id >> acknowledged; fi
done
