package judge

import (
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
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

// LastWordsOfStop ends a sentence with the last line that it wrote once the stop had begun, if it wrote any.
func (l Life) LastWordsOfStop() string {
	began, _ := stopBeganIn(l.history.Trial, l.number)
	return lastWords(slices.DeleteFunc(slices.Clone(l.Output), func(line probes.OutputLine) bool { return line.At < began }))
}

// StoppedByKill reports whether its stop was a KILL, so that it had no say in how or when it ended.
func (l Life) StoppedByKill() bool {
	return !l.history.Model.Format1 && l.Stop.Signal == probes.Kill && l.Reason == probes.ByStopper
}

// CutOffWithIt returns the processes that take its signal, and that the kernel killed as PID 1 ended.
func (l Life) CutOffWithIt() (cut []probes.Process) {
	for _, child := range l.Casualties {
		takes := func(signal probes.Signal) bool { return (child.Handled | child.Blocked).Has(signal) }
		// A shell takes INT whatever its script says.
		if child.CutOff && (takes("TERM") || l.Stop.Signal != "INT" && takes(l.Stop.Signal)) {
			cut = append(cut, child.Process)
		}
	}
	return cut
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
