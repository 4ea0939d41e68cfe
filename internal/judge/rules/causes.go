package rules

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file says why a request failed in a deploy, and what mends that.

// cause is one way for that to happen.
type cause struct {
	subject, what, cure string
	program, note       string
	fix                 judge.Fix
}

func causeOf(h *judge.History, t probes.Tally) cause {
	replica := h.LifeOf(t.Replica)
	if h.Deploy == probes.Rollout && t.Replica == "" && t.Cause != probes.NoReplica && t.Stage != probes.Read && !t.Afterwards {
		replica = suspectOf(h, t)
	}
	isTurnedAway := t.Answer == probes.Refused || !t.Reused && t.Stage != probes.Read && t.Cause != probes.TimedOut && t.Answer != probes.Served
	switch {
	case h.Deploy == probes.Reload && h.LifeOf(h.Model.Outline.Lead().Name).Reason == probes.QuitInDeploy:
		return cause{subject: "gone", program: h.Model.Outline.Lead().Name, what: "nothing was left to serve", cure: "go on serving."}
	case t.Cause == probes.NoReplica:
		return noReplica(h)
	case h.Deploy == probes.Reload:
		return inPlace(h, t)
	case t.Answer == probes.Errored && h.Model.ChangesVersion && (replica.Stop.IsNew() || t.Afterwards):
		return cause{
			subject: "new version fails", program: replica.Stop.Name, what: "the new version answered with errors that the old did not",
			cure: "go by what it wrote. If it only needs time to warm up, have its probe wait for that.",
		}
	case replica.Stop.IsNew() && (isTurnedAway || t.Answer == probes.Errored):
		return tooSoon(replica)
	}
	if closed := closedBeside(h, replica, t); closed.Stop.Replica != nil {
		return tooLate(h, closed)
	}
	if replica.Stop.Replica != nil && isTurnedAway && (t.Answer != probes.Errored || t.Replica == "") {
		return tooLate(h, replica)
	}
	why := ofConnection(t, cmp.Or(t.Replica, "a replica"))
	why.program = cmp.Or(t.Replica, lastStopped(h, t))
	return why
}

func inPlace(h *judge.History, t probes.Tally) (why cause) {
	lead := h.LifeOf(h.Model.Outline.Lead().Name)
	listenerClosed := len(cmp.Or(lead.Reloading, &probes.Reloading{}).Closed) > 0
	wasQueued := t.Cause == probes.ByReset && t.Status == 0 && !t.Reused && (t.Stage == probes.Queued || t.Stage == "")
	switch {
	case t.Cause == probes.ByConnect:
		why = cause{
			subject: "listener gap", what: "nothing listened for a while",
			cure: "keep the listener open through the reload: go on using it, or pass its descriptor to the successor, or take it from systemd's socket activation.",
		}
	case wasQueued && listenerClosed:
		why = cause{
			subject: "queue lost", what: "a listener was closed while connections waited in its queue",
			cure: "have the successor take over the same listener, by its descriptor. With SO_REUSEPORT each socket has a queue of its own, " +
				"which goes with it unless net.ipv4.tcp_migrate_req is 1.",
		}
	default:
		why = ofConnection(t, lead.Title())
	}
	why.program = lead.Stop.Name
	return why
}

// ofConnection is for a request that had reached the program.
func ofConnection(t probes.Tally, who string) cause {
	switch {
	case t.Answer == probes.Cut:
		return cause{
			subject: "stream cut", what: who + " closed a stream with no goodbye",
			cure: "have an old process end each stream in its protocol's way before it leaves: finish the response, send a close frame, or return a status.",
		}
	case t.Cause == probes.TimedOut:
		return cause{
			subject: "unanswered", what: who + " left a request waiting",
			cure: "have some process accept on each listener at all times, and have an old one close a listener on which it no longer does.",
		}
	case t.Cause == "" && t.Stage != probes.Read:
		return cause{
			subject: "bad answer", what: who + " answered otherwise than before",
			cure: "switch to what is new in one step, once it is whole, and close what the old handlers use only when they have ended.",
		}
	case t.Reused && (t.Answer == probes.Raced || t.Stage != probes.Read):
		return cause{
			subject: "kept connection closed", what: who + " closed a kept connection with no warning, and no client sends such a request again",
			cure: "have an old process answer with Connection: close, or send GOAWAY, and close only the connections that then stay idle.",
		}
	case t.Stage == probes.Read:
		return cause{
			subject: "dropped in hand", what: who + " dropped a request that it had read",
			cure: "have an old process stop accepting, and leave only once it has answered the requests that it has.",
		}
	}
	return cause{
		subject: "closed after accept", what: who + " closed a connection that it had accepted, and not yet read",
		cure: "have an old process stop accepting first, and then read and answer the first request on each connection that it has accepted.",
	}
}

// suspectOf returns the replica that a failure behind a proxy is laid to: an old one that had closed
// its listener and still had traffic, or else the latest new one.
func suspectOf(h *judge.History, t probes.Tally) (suspect judge.Life) {
	suspect = h.LifeOf("")
	for _, l := range h.FirstLives() {
		switch serving := l.Serving; {
		case serving.Closed != 0 && serving.Closed < serving.Traffic.To && serving.Withdrawn <= t.Last && t.First <= serving.Traffic.To:
			return l
		case l.Stop.IsNew() && !l.Stop.HasProbe && serving.Traffic.From != 0 && serving.Traffic.From <= t.Last:
			suspect = l
		}
	}
	return suspect
}

// closedBeside returns another container of a replica's pod, if that had ceased to listen when the replica gave an error.
func closedBeside(h *judge.History, replica judge.Life, t probes.Tally) judge.Life {
	for _, l := range h.FirstLives() {
		isBeside := replica.Stop.Replica != nil && l.Stop.Name != replica.Stop.Name && l.Stop.Replica.IsWith(replica.Stop.Replica)
		if closed := l.Serving.Closed; isBeside && t.Status != 0 && closed != 0 && closed < min(l.Serving.Traffic.To, cmp.Or(replica.Serving.Closed, math.MaxInt64)) {
			return l
		}
	}
	return h.LifeOf("")
}

// lastStopped names the replica that listened, and whose stop had begun last when some requests failed.
func lastStopped(h *judge.History, t probes.Tally) (name string) {
	var latest time.Duration
	for _, l := range h.FirstLives() {
		if serving := l.Serving; serving.Closed != 0 && serving.Withdrawn > latest && (name == "" || serving.Withdrawn <= t.Last) {
			name, latest = l.Stop.Name, serving.Withdrawn
		}
	}
	return name
}

// workloadOf takes the first for a program that is in none.
func workloadOf(h *judge.History, m topology.Member) topology.Workload {
	return *cmp.Or(h.Model.Outline.WorkloadOf(m), &h.Model.Outline.Workloads[0])
}

func noReplica(h *judge.History) cause {
	lead := h.Model.Outline.Lead()
	w := workloadOf(h, lead)
	why := cause{
		subject: "no replica", program: lead.Name, what: "every old replica had been taken out, and no new one was ready",
		cure: "have a new replica get ready before the last old one goes.",
		note: "If a gap is meant, say how long it may be under expect.downtime.",
	}
	where := fmt.Sprintf("in the spec of %s (%v)", w.Name, w.Place)
	switch w.Kind {
	case topology.StatefulSet:
		why.fix = judge.Fix{Where: where, Lines: []string{"replicas: " + strconv.Itoa(max(w.Replicas, w.Unavailable.Number+1))}}
	case topology.Deployment:
		why.fix = judge.Fix{Where: where, Lines: []string{"strategy:", "  type: RollingUpdate", "  rollingUpdate: {maxSurge: 1, maxUnavailable: 0}"}}
	default:
	}
	return why
}

func tooSoon(l judge.Life) cause {
	why := cause{subject: "traffic too soon", program: l.Stop.Name}
	if l.Stop.HasProbe {
		why.what, why.cure = l.Title()+" passed its probe before it could serve", "have the probe pass only once the program can answer what the load asks."
		return why
	}
	why.what = l.Title() + " has no readiness probe, so it had traffic from its launch on"
	why.cure = "give it a probe that passes once it can serve."
	where := fmt.Sprintf("add to %s (%v), with its own port and path", l.Stop.Declared(), l.Stop.Place)
	switch port := strconv.Itoa(cmp.Or(l.Stop.Port, 8080)); {
	case l.Stop.Place.File == "":
		why.fix = judge.Fix{Where: "add to the scenario", Lines: []string{"programs:", "  " + l.Stop.Declared() + ":", "    ready: {tcp: " + port + "}"}}
	case l.Stopper().SharesGrace:
		why.fix = judge.Fix{Where: where, Lines: []string{"readinessProbe:", "  httpGet: {path: /, port: " + port + "}"}}
	default:
		why.fix = judge.Fix{Where: where, Lines: []string{"healthcheck:", "  test: [CMD, curl, -fs, http://localhost:" + port + "/]"}}
	}
	return why
}

func tooLate(h *judge.History, l judge.Life) cause {
	const usualSleep = 5 // seconds
	lag := workloadOf(h, l.Stop).Lag
	stood, _ := h.StoodLag(l)
	why := cause{
		subject: "traffic too late", program: l.Stop.Name,
		what: fmt.Sprintf("%s stopped serving %s after its stop began, and its traffic goes on for %v", l.Title(), words.Duration(stood), lag),
		cure: "have it go on serving for longer than the traffic lags. A preStop that sleeps does that with no change to the program.",
	}
	if l.Stop.Place.File != "" && h.Model.Outline.Origin == topology.Kubernetes {
		sleep := max(usualSleep, 2*int(math.Ceil(lag.Seconds())))
		why.fix = judge.Fix{
			Where: fmt.Sprintf("add to %s (%v)", l.Stop.Declared(), l.Stop.Place),
			Lines: []string{"lifecycle:", "  preStop:", fmt.Sprintf("    sleep: {seconds: %d}", sleep)},
		}
	}
	return why
}
