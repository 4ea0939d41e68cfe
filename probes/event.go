package probes

import "time"

// Name says what an event means: one of the constants below, or the name of
// one of the scenario's own events.
type Name string

// The events that every trial can have.
const (
	Ready    Name = "ready"
	Sentinel Name = "sentinel"
	Start    Name = "start"
	Done     Name = "done"
	PreStop  Name = "pre_stop"
	Stopped  Name = "signal" // the stop: a signal, a stop file or a stop command
	Again    Name = "again"  // any later signal but the final KILL
	Killed   Name = "kill"
	Exited   Name = "exit"
	// Survivors is a signal to the processes that have outlived a program's first, as systemd sends one.
	Survivors Name = "to_survivors"
	// Relaunched is the end of a program that failed while the others started, and was launched again.
	Relaunched Name = "relaunched"
)

// isOfLife reports whether each life has events of this name for itself.
func (n Name) isOfLife() bool {
	switch n {
	case Ready, Relaunched, PreStop, Stopped, Again, Killed, Exited, Survivors:
		return true
	}
	return false
}

// Of returns the name by which a scenario knows such an event of one program, as in "db.exit".
func (n Name) Of(program string) Name {
	if program == "" {
		return n
	}
	return Name(program) + "." + n
}

// The events that the clients see, each once. A scenario's own event of such a name takes its place.
const (
	GoAway       Name = "goaway"        // the first GOAWAY from the signal on
	FirstRefused Name = "first_refused" // the first operation that was refused, likewise
)

// Place is when something happened. Order comes from Seq, its position in the
// probe's one event queue, never from At. Where the position is only known to
// lie in a range, that is Seq to Seq+Spread.
type Place struct {
	At time.Duration `json:"at_ns"`
	// Late is set if the probe was behind when it saw the event, which can have come up to so long before At.
	Late   time.Duration `json:"late_ns,omitempty"`
	Seq    int           `json:"seq"`
	Spread int           `json:"spread,omitempty"`
	Stream string        `json:"stream,omitempty"` // lines of one stream are ordered by Line
	Line   int           `json:"line,omitempty"`
}

// Prompt is the longest between two looks of a probe that keeps up.
const Prompt = 15 * time.Millisecond

// Since returns the place of an event that had not yet come at an earlier look.
func (p Place) Since(look time.Duration) Place {
	if p.At-look > Prompt {
		p.Late = p.At - look
	}
	return p
}

// Before reports whether p is known to precede q. Two places of which neither
// is before the other are a tie.
func (p Place) Before(q Place) bool {
	if p.Stream != "" && p.Stream == q.Stream {
		return p.Line < q.Line
	}
	return p.Seq+p.Spread < q.Seq
}

// Event is one thing seen.
type Event struct {
	Name Name `json:"name"`
	// Program is the name of the program that it belongs to. It is empty for a lone
	// target, and for an event that is no one program's.
	Program string `json:"program,omitempty"`
	// Life is how often that program had been launched before: 0 in its first life.
	Life int `json:"life,omitempty"`
	Place
	ID   string `json:"id,omitempty"`
	Text string `json:"text,omitempty"` // the path, line, command or signal
	PID  int    `json:"pid,omitempty"`  // who did it, where forks are followed
	Fork *Place `json:"fork,omitempty"` // that process's fork; nil for the target itself
	// Waited is set if that process had waited for something since its fork.
	Waited bool `json:"waited,omitempty"`
	// Opening tells apart the times that a changed file was opened, written and closed.
	Opening int `json:"opening,omitempty"`
	// Rewritten is set if the same marker was there already, and was written again. That
	// may be another worker, or the same one.
	Rewritten bool `json:"rewritten,omitempty"`
}

// Label returns its name, with that of its program if each program has such events.
func (e Event) Label() Name {
	if e.Name.isOfLife() {
		return e.Name.Of(e.Program)
	}
	return e.Name
}
