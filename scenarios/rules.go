package scenarios

// Rule is a key under expect.
type Rule string

// needsOfRules refuses a rule that is asked for without the part of a scenario that it judges.
func (c *checker) needsOfRules() {
	const (
		startKeys    = "workers.start"
		acceptedKeys = "work.accepted, or a load whose requests have an {id}"
		keptKeys     = "work.kept, or workers.done with an id"
	)
	e := c.Expect
	hasStart := c.Workers.Start != nil
	startsHaveIDs := hasStart && c.Workers.Start.Spec().CapturesID() && !c.Workers.Start.Spec().Traits().Merges
	for _, r := range []struct {
		name       Rule
		asked, met bool
		needs      string
	}{
		{"window", e.Window != nil, c.Sentinel != nil, "sentinel"},
		{"late_starts", e.LateStarts != nil, hasStart, startKeys},
		{"starts_after_sentinel", e.StartsAfterSentinel != nil, c.Sentinel != nil && hasStart, "sentinel and " + startKeys},
		{"starts", e.Starts != nil, hasStart, startKeys},
		{"duplicates", e.Duplicates != nil, startsHaveIDs, startKeys + ", as file, line or exec evidence that captures an id"},
		{"last_start", e.LastStart != nil, hasStart, startKeys},
		{"unfinished", e.Unfinished != nil, hasStart && c.Workers.Done != nil, startKeys + " and workers.done"},
		{"dropped_requests", e.DroppedRequests != nil, c.Load.has((*Traffic).mayRequest), "load.http or load.grpc"},
		{"cut_streams", e.CutStreams != nil, c.Load.has((*Traffic).mayStream), "load.sse, load.websocket or load.grpc"},
		{"ended_streams", e.EndedStreams != nil, c.Load.has((*Traffic).mayStream) && c.RunsOn(), "reload or rollout, and load.sse, load.websocket or load.grpc"},
		{"downtime", e.Downtime != nil, c.HasCalls() && c.RunsOn(), "reload or rollout, and load.http, load.grpc, load.sse or load.websocket"},
		{"keeps_serving", e.KeepsServing != nil, c.Load.has((*Traffic).calls), "load.http, load.grpc, load.sse or load.websocket"},
		{"load_exit", len(e.LoadExit) > 0, c.Load.has((*Traffic).runs), "load.command"},
		{"recovers", e.Recovers != nil && *e.Recovers, c.Restart != nil, "restart"},
		{"lost", e.Lost != nil, c.knowsAccepted() && c.KnowsKept(), acceptedKeys + "; and " + keptKeys},
		{"doubled", e.Doubled != nil, c.KnowsKept(), keptKeys},
	} {
		c.refuse(r.asked && !r.met, "expect."+string(r.name), "needs "+r.needs)
	}
}
