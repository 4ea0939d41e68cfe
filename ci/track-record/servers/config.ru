run(proc do
  sleep 0.05
  [200, { "content-length" => "4" }, ["done"]]
end)
