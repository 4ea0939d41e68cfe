run(proc { [200, { "Content-Length" => "4" }, ["done"]] })
