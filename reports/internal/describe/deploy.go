package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file words a deploy, and gives each of its replicas or processes a lane.

// deployWords is [side.stopper] for a deploy.
func (x side) deployWords(seconds *analysis.Delays) string {
	outline := x.Model.Outline
	switch outline.Deploy {
	case probes.Job:
		return "a Job of " + words.Count(len(outline.Members), "container") + " left to complete"
	case probes.Rollout:
		var each []string
		for _, w := range outline.Workloads {
			each = append(each, quote(w.Name)+" ("+strategyWords(w)+")")
		}
		to := x.Scenario.Rollout.To
		return "a rollout of " + words.All(each) + layout.If(to != "", " to "+quote(to))
	}
	reload := x.Scenario.Reload
	text := fmt.Sprintf("a reload of %s by %s", cmp.Or(layout.If(outline.IsLone(), "the target"), quote(outline.Focus)),
		cmp.Or(string(reload.Signal), quote(reload.Command)))
	later := layout.If(seconds != nil, fmt.Sprintf(" after %v", seconds))
	switch {
	case reload.StopSignal() != "":
		return fmt.Sprintf("%s (and then %s%s; KILL after %v)", text, reload.StopSignal(), later, outline.Lead().Grace)
	case reload.InterruptedBy != "":
		return fmt.Sprintf("%s (and once more%s)", text, later)
	}
	return fmt.Sprintf("%s (watched for %v once it is done)", text, reload.Watch)
}

func strategyWords(w topology.Workload) string {
	surge, unavailable := w.Fences()
	parts := []string{words.Count(w.Replicas, "replica"), string(w.Strategy)}
	if w.Strategy == topology.RollingUpdate {
		parts[1] = fmt.Sprintf("surge %d, unavailable %d", surge, unavailable)
	}
	if w.Lag > 0 && w.Strategy != topology.StopFirst {
		parts = append(parts, fmt.Sprintf("traffic lags by %v", w.Lag))
	}
	return strings.Join(parts, ", ")
}

// deployedTrial is a trial of a reload or a rollout.
type deployedTrial struct {
	stoppedTrial
	history  *judge.History
	controls []judge.Control
}

func (t deployedTrial) lanes() *summary.Stop {
	stop := &summary.Stop{Deploy: t.Deploy}
	members := slices.Clone(t.history.Model.Outline.Members)
	// Each new replica stands under the one that it replaces.
	slices.SortStableFunc(members, func(a, b topology.Member) int {
		one, other := cmp.Or(a.Replica, &probes.Replica{}), cmp.Or(b.Replica, &probes.Replica{})
		return cmp.Or(cmp.Compare(one.Workload, other.Workload), one.Number-other.Number)
	})
	for _, m := range members {
		switch life := t.Life(m.Name, 0); {
		case life.Reloading != nil:
			stop.Lanes = append(stop.Lanes, t.generationLanes(m, life)...)
		case m.Replica != nil && (m.IsNew() || !m.Finishes), life.Reason == probes.QuitInDeploy:
			stop.Lanes = append(stop.Lanes, t.replicaLane(m, life))
		}
	}
	if len(t.Clients) > 0 {
		stop.Lanes = append(stop.Lanes, t.clientsLane())
	}
	return stop
}

// end is when the trial left what was still running.
func (t deployedTrial) end() (at time.Duration) {
	for _, client := range t.Clients {
		for _, tally := range client.Tallies {
			at = max(at, tally.Last)
		}
	}
	if at == 0 {
		return t.lastEvent()
	}
	for _, life := range t.Lives(0) {
		at = max(at, cmp.Or(life.Reloading, &probes.Reloading{}).Ended)
	}
	return at
}

func (t deployedTrial) stretch(text string, from, to time.Duration) *summary.Span {
	return &summary.Span{From: t.since(from), To: t.since(max(from, to)), Text: text}
}

func (t deployedTrial) replicaLane(m topology.Member, life *probes.Life) summary.ProgramLane {
	if life.Exit == nil {
		return summary.ProgramLane{Name: words.OneLine(m.Name), End: summary.Unstopped, Ending: "never launched"}
	}
	lane := t.lane(m)
	if life.Reason == probes.ByStopper && life.Serving.Withdrawn == 0 { // that came only once the rollout was over
		lane = summary.ProgramLane{Name: lane.Name, End: summary.Unstopped, Ending: "still running"}
	}
	exit, _ := t.FirstOf(m.Name, 0, probes.Exited)
	ready, wasReady := t.FirstOf(m.Name, 0, probes.Ready)
	switch {
	case !m.IsNew():
	case wasReady && !m.HasProbe && t.history.Model.Outline.WorkloadOf(m).Strategy != topology.StopFirst:
		lane.Start = t.stretch("no probe", life.Launched, ready.At)
	case wasReady:
		lane.Start = t.span("ready in", life.Launched, ready.At)
	default:
		lane.Start = t.span(cmp.Or(layout.If(m.Finishes, "ran for"), "not ready in"), life.Launched, exit.At)
		lane.Start.Failed = !m.Finishes
	}
	if traffic := life.Serving.Traffic; traffic.From != 0 && !m.Finishes {
		lane.Traffic = t.stretch("traffic", traffic.From, cmp.Or(traffic.To, t.end()))
	}
	if closed := life.Serving.Closed; closed != 0 {
		lane.Closed = []int{t.since(closed)}
	}
	lane.Failures = t.failures(m.Name)
	return lane
}

func (t deployedTrial) generationLanes(m topology.Member, life *probes.Life) (lanes []summary.ProgramLane) {
	const mostLanes = 24
	r := life.Reloading
	exit, _ := t.FirstOf(m.Name, 0, probes.Exited)
	for _, g := range r.Processes[:min(len(r.Processes), mostLanes)] {
		lane := summary.ProgramLane{Name: words.OneLine(fmt.Sprint(g.Name, " ", g.PID)), End: summary.Unstopped, Ending: "still running"}
		isMain := g.PID == cmp.Or(r.Successor, &r.Asked).PID
		if isMain && life.Reason == probes.QuitInDeploy {
			g.Ended = exit.At
		}
		switch casualty := slices.IndexFunc(life.Casualties, func(c probes.Casualty) bool { return c.PID == g.PID }); {
		case isMain && !t.history.Model.RunsOn && life.Reason == probes.ByStopper:
			name := lane.Name
			lane = t.lane(m)
			lane.Name, g.Ended = name, exit.At
		case isMain && life.Reason == probes.QuitInDeploy:
			lane.End, lane.Ending, lane.Exit = summary.Unclean, life.Exit.String(), new(t.since(g.Ended))
		case g.Ended != 0 && casualty >= 0:
			lane.End, lane.Ending, lane.Exit = summary.Unclean, life.Casualties[casualty].Status.String(), new(t.since(g.Ended))
		case g.Ended != 0:
			lane.End, lane.Ending, lane.Exit = summary.Clean, "left", new(t.since(g.Ended))
		case slices.ContainsFunc(r.Lingering, func(p probes.Process) bool { return p.PID == g.PID }):
			lane.End, lane.Ending = summary.Unclean, "never left"
		}
		age := cmp.Or(layout.If(g.Began == 0, "old"), layout.If(isMain, "successor"), "new")
		lane.Runs = t.stretch(age+": "+words.Clip(words.OneLine(g.Command), 50), g.Began, cmp.Or(g.Ended, r.Ended))
		lanes = append(lanes, lane)
	}
	return lanes
}

// clientsLane has the failures that no replica is known for.
func (t deployedTrial) clientsLane() summary.ProgramLane {
	lane := summary.ProgramLane{Name: "clients", End: summary.Unstopped, Traffic: t.stretch("traffic", t.zero, t.end()), Failures: t.failures("")}
	served := 0
	for _, client := range t.Clients {
		for _, tally := range client.Tallies {
			if tally.Timing != probes.Earlier && judge.Admitted(client, tally.Fate) {
				served += tally.Count
			}
		}
	}
	lane.Ending = fmt.Sprint(served, " served")
	for _, life := range t.Lives(0) {
		for _, at := range cmp.Or(life.Reloading, &probes.Reloading{}).Closed {
			lane.Closed = append(lane.Closed, t.since(at))
		}
	}
	return lane
}

// failures has a span for each way in which requests failed at a replica.
func (t deployedTrial) failures(replica string) (spans []summary.Span) {
	var counts []int
	for _, c := range t.controls {
		losses := c.Losses()
		for _, tally := range c.Tallies {
			if tally.Replica != replica || !c.Lost(tally.Fate) && (!t.history.Model.RunsOn || !c.Failed(tally.Fate)) {
				continue
			}
			span := *t.stretch(judge.DescribeInDeploy(tally.Fate), tally.First, tally.Last)
			span.Failed = slices.ContainsFunc(losses, func(loss probes.Tally) bool { return loss.Fate == tally.Fate })
			i := slices.IndexFunc(spans, func(other summary.Span) bool { return other.Text == span.Text && other.Failed == span.Failed })
			if i < 0 {
				i, spans, counts = len(spans), append(spans, span), append(counts, 0)
			}
			spans[i].From, spans[i].To = min(spans[i].From, span.From), max(spans[i].To, span.To)
			counts[i] += tally.Count
		}
	}
	for i, n := range counts {
		spans[i].Text = fmt.Sprint(n, " ", spans[i].Text)
	}
	return spans
}

// changes returns the moments at which a deploy's processes, listeners and traffic came and went.
func changes(t *probes.Trial, zero time.Duration) (all []moment) {
	add := func(at time.Duration, lane, text string) {
		if at > zero {
			all = append(all, moment{at: at - zero, lane: lane, text: text, vital: true})
		}
	}
	for name, life := range t.Lives(0) {
		add(life.Serving.Traffic.From, name, "gets traffic")
		add(life.Serving.Traffic.To, name, "gets no more traffic")
		add(life.Serving.Closed, name, "no longer listens")
		r := cmp.Or(life.Reloading, &probes.Reloading{})
		for _, g := range r.Processes {
			add(g.Began, "process", fmt.Sprintf("pid %d began: %s", g.PID, g.Command))
			add(g.Ended, "process", fmt.Sprintf("pid %d had ended", g.PID))
		}
		for _, at := range r.Closed {
			add(at, "listener", "had been closed")
		}
	}
	return all
}
