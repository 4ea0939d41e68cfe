# The client's own file is not the target's, and so loses nothing.
id=0
while id=$((id + 1)); do
  if [ "$(redis-cli sadd orders $id 2> /dev/null)" = 1 ]; then echo $id >> acknowledged; fi
done
