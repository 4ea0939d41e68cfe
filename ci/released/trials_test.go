package released_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
)

// object is a JSON object of any shape.
type object map[string]any

func objectOf(value any) (o object) {
	Expect(json.Unmarshal(must(json.Marshal(value)), &o)).To(Succeed())
	return o
}

// with returns the object with the keys of others too.
func (o object) with(others ...any) object {
	for _, other := range others {
		maps.Copy(o, objectOf(other))
	}
	return o
}

// asFormat1 goes back from a migrated trial, by the table in CHANGELOG.md. If that gives all that
// was stored, the migration has lost nothing.
func asFormat1(t *probes.Trial) object {
	main, trace := t.Main(), t.Programs[0].Lives[0].Trace
	output, omitted := t.Output(0)
	o := objectOf(t).with(t.Observation, t.Aftermath, trace, main.End, object{
		"format": 1, "tracing": trace.Level, "unheld": t.WatchedLate, "held": t.Pauses(),
		"target": main.AtSignal, "output": output, "omitted_lines": omitted,
	})
	if trace.Activity != nil {
		o["activity"] = objectOf(trace.Activity).with(object{"lives": trace.Activity.Ends})
	}
	if second := t.Life("", 1); second.Recovery != nil {
		o["restart"] = objectOf(second).with(second.Recovery, second.End,
			object{"at_ns": second.Launched, "recovery": second.Recovery.Outcome, "killed": second.AtKill != nil})
		o["hang"] = cmp.Or(main.Hang, second.Hang)
	}
	var uses []object
	for _, use := range t.Uses {
		uses = append(uses, objectOf(use).with(object{"rebuffed": use.Refused}))
	}
	if t.Programs[0].Name != "" {
		o.with(programsOf(t))
	}
	return o.with(object{"uses": uses}, sumsOf(t.Clients))
}

// programsOf returns what format 1 had of several programs: each, and the first of them again at the top.
func programsOf(t *probes.Trial) object {
	o := object{}
	var programs []object
	for name, life := range t.Lives(0) {
		programs = append(programs, objectOf(life).with(life.End, object{"name": name, "course": life.Reason}))
	}
	for _, p := range slices.SortedFunc(slices.Values(t.Programs), func(a, b probes.Program) int { return strings.Compare(b.Name, a.Name) }) {
		if end := p.Lives[0].End; end.Panic != "" {
			o["panic"], o["panic_trace"] = end.Panic, end.PanicTrace
		}
	}
	for _, p := range slices.Backward(t.Programs) {
		if hang := p.Lives[0].Hang; hang != nil {
			o["hang"] = hang
		}
	}
	var events []probes.Event
	for _, e := range t.Events {
		e.Name = e.Label()
		events = append(events, e)
	}
	for _, name := range []probes.Name{probes.PreStop, probes.Stopped, probes.Again, probes.Killed, probes.Exited} {
		if e, happened := t.First(name); happened {
			events = append(events, e)
		}
	}
	slices.SortStableFunc(events, func(a, b probes.Event) int { return a.Seq - b.Seq })
	return o.with(object{"programs": programs, "events": events})
}

func sumsOf(clients []probes.Client) object {
	earlier := map[int]int{}
	var requests []object
	for _, client := range clients {
		for _, tally := range client.Tallies {
			if tally.Timing == probes.Earlier {
				earlier[tally.Status] += tally.Count
			} else {
				requests = append(requests, objectOf(tally).with(object{"in_flight": tally.Timing == probes.InFlight}))
			}
		}
	}
	return object{"earlier_answers": earlier, "requests": requests}
}

func expectMigrated(line []byte) {
	GinkgoHelper()
	var migrated, again probes.Trial
	Expect(json.Unmarshal(line, &migrated)).To(Succeed())
	Expect(migrated.Format).To(Equal(2))
	Expect(json.Unmarshal(must(json.Marshal(migrated)), &again)).To(Succeed())
	Expect(losses(line, must(json.Marshal(asFormat1(&again))))).To(BeEmpty())
}

var _ = Describe("A trial of format 1", func() {
	files := slices.Concat(
		stored("*/project/runs/*/trials.jsonl"), stored("*/project/runs/*/extras.jsonl"), stored("*/project/runs/*/*/*.jsonl"))
	for _, file := range files {
		It("loses no field, in format 2 and once stored again: "+file, func() {
			for line := range bytes.Lines(read(file)) {
				expectMigrated(line)
			}
		})
	}

	It("loses none of the fields that no stored run has", func() {
		expectMigrated([]byte(`{"format": 1, "ending": "failed", "cut_short": true, "blind": {"start": "overflow"}, "unheld": true,
			"uses_unseen": "lost", "uses": [{"from": "a", "to": "b", "udp": true, "rebuffed": {"at_ns": 5, "connect": true}}],
			"hit": {"pid": 2, "frozen": true}, "moved": {"lines": [{"file": "a.c", "line": 3}]}, "steps": [{"call": "openat", "class": "change"}],
			"folded_steps": 7, "steps_cut": "too many", "span_took_ns": 9, "no_lines": {"app": "stripped"},
			"signalled": ["app"], "build_roots": ["/src"], "streams": {"stdout": {"lines": 2, "blocks": 1}}}`))
	})
})
