package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// This file plans a power cut and a full disk. Either comes in place of the stop, or at a point of a plain one.

const (
	// runsFull is how long a service runs on a full disk, before it is stopped.
	runsFull = 100 * time.Millisecond
	// A target that finishes is given so many of its run times, as it is traced, and beside other trials.
	tracedRunTimes = 20
)

// meetDisk is called on a clone. It leaves alone a trial that only finds something out.
func (t *Template) meetDisk(params probes.Params, atEnd bool) {
	aim := cmp.Or(params.Aim, &probes.Aim{})
	state := cmp.Or(aim.Disk, params.DiskState)
	if t.Disk == "" || state == "" && params.Purpose != probes.Profile {
		return
	}
	t.Base.Disk = &wire.Disk{Fault: t.Disk, State: state, HoldsNeed: params.FullAt}
	t.Base.Disk.HoldsEnd = t.Disk == probes.PowerCut && t.Finishes && (atEnd || params.DiskState != "")
	t.Stop = clonePhase(t.PlainStop)
	switch inPlainStop := !t.Finishes && (atEnd || aim.Phase == probes.Shutdown); {
	case state == "", inPlainStop:
	case t.Disk == probes.PowerCut:
		t.cutPower()
	default:
		t.fillDisk()
	}
}

func (t *Template) cutPower() {
	t.Stop = slices.DeleteFunc(t.Stop, func(a wire.Action) bool { return a.Ask == nil && a.Kill == nil })
	for _, action := range t.Stop {
		if action.Ask != nil {
			*action.Ask = wire.Ask{Signal: probes.Kill, To: probes.ToAll, Grace: action.Ask.Grace}
		}
	}
}

// fillDisk has a target that finishes run on to its end, and gives a service its signal a little later.
func (t *Template) fillDisk() {
	t.Stop = slices.DeleteFunc(t.Stop, func(a wire.Action) bool { return a.Hook != nil || t.Finishes && a.Signal != nil })
	for _, action := range slices.Clone(t.Stop) {
		switch ask := action.Ask; {
		case ask == nil:
		case t.Finishes:
			*ask = wire.Ask{FillsDisk: true, Grace: ask.Grace + tracedRunTimes*t.RunTime}
		case ask.Signal == "":
			ask.FillsDisk = true
		default:
			later := &wire.Signal{Signal: ask.Signal, To: ask.To, After: runsFull}
			*ask = wire.Ask{FillsDisk: true, Grace: ask.Grace + runsFull}
			t.insert(action.Program, wire.Action{Signal: later}, func(a wire.Action) bool { return a.Signal != nil || a.Kill != nil })
		}
	}
}

// FullAt returns timed params whose disk fills at one of the calls that a profile has counted. Between those, the time
// makes no difference. Every other trial takes the last of some file, whose failure is the easiest to miss.
func FullAt(params probes.Params, lastNeeds []int) probes.Params {
	if n := len(lastNeeds); n > 0 && params.Index/2%2 == 0 { // each state has every other index
		params.FullAt = lastNeeds[n-1-params.Index/4%n]
	} else if n > 0 {
		params.FullAt = 1 + int(params.Seed)%lastNeeds[n-1]
	}
	return params
}

// delayOfHold returns how long a target that finishes is waited for, until its tracer holds it; or how long a
// service runs before the stop at whose end the power is cut.
func (t Template) delayOfHold(params probes.Params) time.Duration {
	if t.Finishes {
		return time.Minute + tracedRunTimes*t.RunTime
	}
	return max(params.Delay, min(t.Delay.Max, runsFull))
}
