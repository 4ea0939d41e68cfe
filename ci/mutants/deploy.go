package main

var deployMutants = []mutant{
	{"raced-post", "internal/judge/deploy.go", "slices.Contains(idempotent, c.calls.Method)", "slices.Contains(idempotent, http.MethodGet)", "internal/judge", "a raced POST"},
	{"queue-needs-close", "internal/judge/rules/causes.go", "case wasQueued && listenerClosed:", "case wasQueued || listenerClosed:", "internal/judge", "blames the queue"},
	{"unread-behind-proxy", "internal/judge/deploy.go", "excused = d.waiting", "excused = 0", "internal/judge", "still waiting"},
	{"surge-rounds-up", "scenarios/topology/workload.go", "(surge*w.Replicas + whole - 1) / whole", "surge * w.Replicas / whole", "internal/plan", "A controller"},
	{"slow-successor", "probes/internal/run/program/reload.go", "r.awaitsHandOver() || ", "", "harness", "slow to start has taken over"},
	{"late-reload", "internal/compile/deploy.go", "follow.Begins = latestBeginning", "", "harness", "begins later than its watch"},
}
