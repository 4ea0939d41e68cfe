package scenarios

import _ "embed"

// Demo is the scenario of `racewindow demo`.
//
//go:embed examples/watcher.yaml
var Demo string
