package judge

import (
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// This file says whether a life ended as one does that is asked to.

// signals returns those that racewindow sent it, but for the KILL at the end of its grace.
func (l Life) signals() (sent []probes.Signal) {
	if l.Stop.Signal != "" {
		sent = append(sent, l.Stop.Signal)
	}
	for _, e := range l.history.NamedOf(l.Stop.Name, l.number, probes.Again) {
		sent = append(sent, probes.Signal(e.Text))
	}
	return sent
}

// EndedWell reports whether it ended with 0, of a signal that it was sent, or with 128 plus that one's
// number. A hook or a stop command may have sent any.
func (l Life) EndedWell() bool {
	if l.Exit == nil || l.AtKill != nil {
		return false
	}
	signal := l.Exit.Signal
	if signal == "" {
		signal = PassedOn(*l.Exit)
	}
	sent := l.signals()
	_, hadHook := l.First(probes.PreStop)
	switch {
	case *l.Exit == probes.Status{}, slices.Contains(sent, signal):
		return true
	case signal.Number() != 0:
		return (hadHook || l.Stop.Command != "") && !signal.IsFault()
	case !slices.Contains(sent, "INT"):
		return l.history.Model.Finishes && *l.Exit == l.history.known.ownEnding
	}
	// Under Ctrl-C a tool says in its own way that it did not finish, and so does a Python that is still starting.
	return l.history.Model.Finishes || slices.ContainsFunc(l.Output, func(line probes.OutputLine) bool {
		return strings.HasPrefix(line.Text, pythonInterrupt)
	})
}

// WasLeaving reports whether it was on its way out when its signal came, which would else have killed it.
func (l Life) WasLeaving() bool {
	sent, wasSent := l.First(probes.Stopped)
	exit, wasSeen := l.First(probes.Exited)
	if !wasSent || l.Exit.Signal != "" || l.Stop.Signal == "" || l.Stop.To == probes.ToChildren {
		return false
	}
	return wasSeen && exit.At < sent.At || wouldDieOf(l.AtSignal, l.Stop.Signal)
}

// wouldDieOf is false of a process that was not seen.
func wouldDieOf(p *probes.Process, signal probes.Signal) bool {
	return p != nil && p.PID != 1 && !(p.Handled | p.Ignored | p.Blocked).Has(signal)
}

// LastWordsOfStop ends a sentence with the last line that it wrote once the stop had begun, if it wrote any.
func (l Life) LastWordsOfStop() string {
	began, _ := stopBeganIn(l.history.Trial, l.number)
	return lastWords(slices.DeleteFunc(slices.Clone(l.Output), func(line probes.OutputLine) bool { return line.At < began }))
}

// StoppedByKill reports whether its stop was a KILL, so that it had no say in how or when it ended.
func (l Life) StoppedByKill() bool {
	return !l.history.Model.Format1 && l.Stop.Signal == probes.Kill && l.Reason == probes.ByStopper
}

// CutsOff reports whether its end is that of PID 1, its own or an init's, so that the kernel kills all that is left.
func (l Life) CutsOff() bool {
	hasInit := l.Stop.Settle == 0 && (l.Stopper().PID1 || l.Stopper().HasInit)
	return !l.history.Model.Format1 && (l.Stop.PID1 || hasInit)
}

// Survivors returns the first few processes that outlived it, and counts them all. Of those that
// are cut off, only one counts that takes the signal, or that the stop itself began.
func (l Life) Survivors() (listed []probes.Process, count int) {
	if !l.CutsOff() {
		return l.Orphans, max(l.OrphanCount, len(l.Orphans))
	}
	listed = slices.Clone(l.Orphans)
	for _, child := range l.Casualties {
		if child.CutOff {
			listed = append(listed, child.Process)
		}
	}
	listed = slices.DeleteFunc(listed, func(p probes.Process) bool {
		isCleanUp := p.Late && p.Name != "sleep"
		return !l.isTakenBy(p) && !isCleanUp
	})
	return listed, len(listed)
}

// isTakenBy reports whether a process has something of its own to do on the life's signal. A shell
// takes INT whatever its script says, so TERM stands for that.
func (l Life) isTakenBy(p probes.Process) bool {
	takes := func(signal probes.Signal) bool { return (p.Handled | p.Blocked).Has(signal) }
	return takes("TERM") || l.Stop.Signal != "INT" && takes(l.Stop.Signal)
}

// IsShell reports whether its first process was a shell when the signal came or, with none, the reload.
func (l Life) IsShell() bool {
	if l.AtSignal == nil && l.Reloading != nil {
		return runsShell(&l.Reloading.Asked)
	}
	return runsShell(l.AtSignal)
}

// runsShell is false of a process that was not seen.
func runsShell(p *probes.Process) bool {
	if p == nil {
		return false
	}
	program, _, _ := strings.Cut(p.Command, " ")
	return paths.IsShell(program)
}

// FailedChildren returns, of a shell that only wraps a service, the children that take its signal and
// did not end well. Their ending is the program's, whatever the script makes of it.
func (l Life) FailedChildren() (failed []probes.Casualty) {
	if !l.IsShell() || l.AtKill != nil || l.KilledAsAsked() || l.history.Model.Finishes {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.Casualties), func(child probes.Casualty) bool {
		isOrphan := child.CutOff || slices.ContainsFunc(l.Orphans, func(p probes.Process) bool { return p.PID == child.PID })
		wasAsked := slices.Contains(append(l.signals(), "TERM", "INT"), PassedOn(child.Status)) // the script picks the signal
		return child.Parent != l.AtSignal.PID || child.Late || !l.isTakenBy(child.Process) || isOrphan || wasAsked
	})
}

// HandlerCameLater reports whether the kernel dropped its signal, and it then installed a handler.
func (l Life) HandlerCameLater() bool {
	return l.SignalDropped() && l.AtKill != nil && (l.AtKill.Handled | l.AtKill.Blocked).Has(l.Stop.Signal)
}

// EndedAsGoDoes reports whether it ended as a Go program does that has not asked for the signal, and
// that cannot die of it, being PID 1.
func (l Life) EndedAsGoDoes() bool {
	const status = 2
	p := l.AtSignal
	return p != nil && p.PID == 1 && p.IsGo() && l.Exit != nil && l.Exit.Code == status && l.Panic == ""
}
