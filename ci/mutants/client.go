package main

var clientMutants = []mutant{
	{"load-brings-rules", "scenarios/traffic.go", "if !s.OwesClients() {", "if true {", "scenarios", "brings its port"},
	{"await-served", "probes/internal/run/actions/sequence.go", "\ts.awaitServed(ctx)\n", "", "harness", "warms up has served"},
	{"await-once", "harness/internal/session/clients.go", "return known && !hopeful", "return known && !hopeful && false", "harness/internal/session", "first wait was in vain"},
	{"long-wait-is-a-drop", "probes/internal/clients/ledger/watch.go", " || p.waited >= crossing", "", "probes/internal/clients", "dropped after a long wait"},
	{"wait-in-own-time", "probes/internal/clients/ledger/watch.go", "now.OwnTime(last.Activity, now.at-last.at)", "now.at-last.at", "probes/internal/clients", "made it wait"},
	{"slept-on-it", "probes/internal/clients/ledger/watch.go", " || p.takenOn", "", "probes/internal/clients", "slept on it"},
	{"held-after-read", "probes/internal/clients/ledger/watch.go", "stages[i] = probes.Unread", "inHand = true", "probes/internal/clients", "just after its read"},
	{"late-503", "probes/internal/clients/ledger/ledger.go", "\t\te.weighRefusal(l.stop.From, l.options.Proxied)\n", "", "probes/internal/clients", "late 503"},
	{"numbers-vary", "probes/internal/clients/ledger/content.go", "\ttext = maskNumbers(text)\n", "", "probes/internal/clients", "only in its numbers"},
	{"client-timeout", "probes/internal/clients/ledger/watch.go", "\tl.expire(open)\n", "", "probes/internal/clients", "times out"},
	{"close-in-message", "probes/internal/clients/websocket/websocket.go", "if begun {", "if begun && false {", "probes/internal/clients", "closed within a message"},
	{"no-message", "probes/internal/clients/grpc/grpc.go", "messages.whole == 0:", "messages.whole < 0:", "probes/internal/clients", "OK with no message"},
	{"later-drop", "internal/judge/answers.go", "case fate.Timing == probes.Earlier:", "case fate.Timing != probes.InFlight:", "internal/judge", "later request that is reset"},
	{"just-read", "internal/judge/answers.go", "c.outlivedHold = !endedInHold && ", "c.outlivedHold = endedInHold && ", "internal/judge", "just after their read"},
	{"hollow-answer", "internal/judge/answers.go", "return c.IsHollow(fate)", "return false", "internal/judge", "an empty body"},
	{"usual-error", "internal/judge/answers.go", "return !c.IsUsual(fate)", "return true", "internal/judge", "at their earlier rate"},
	{"excess-of-errors", "internal/judge/answers.go", "< excessChance", "< 0", "internal/judge", "far more of them"},
	{"warm-up-is-no-control", "internal/judge/answers.go", "case t.WarmUp, ", "case ", "internal/judge", "warm-up excuse"},
	{"failed-load-command", "internal/judge/rules/commands.go", " && !says(saysDropped)", "", "internal/judge", "nor do both"},
	{"client-hangs-up", "internal/compile/traffic.go", "calls.HangsUp = s.timesTheStop()", "", "scenarios", "hangs up after GOAWAY"},
}
