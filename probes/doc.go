// Package probes defines what the probe saw: a [Trial] is programs, their lives
// and their events, in one order and on one clock. It is what a run stores, a
// line each, in trials.jsonl.
//
// The probe itself is the static program in cmd/racewindow-probe. It isolates,
// launches, signals and watches, and judges nothing.
package probes

// Format is the version that every stored file carries.
const Format = 2
