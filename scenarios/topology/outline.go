package topology

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// Outline is how each program is stopped, with every default filled in. A lone target is one
// program with no name. The outline of several is stored with a run, which can then be read without
// the file that they came from.
type Outline struct {
	Origin  Origin   `json:"origin"`
	Stopper string   `json:"stopper"`
	Members []Member `json:"programs"` // in the order in which they were declared
	// Focus, if set, is the program whose signal and exit are the trial's own. Else those are
	// the first signal and the last exit.
	Focus string `json:"focus,omitempty"`
	Gaps  []Gap  `json:"gaps,omitempty"`

	Deploy    probes.Deploy `json:"deploy,omitempty"`
	Workloads []Workload    `json:"workloads,omitempty"` // that a rollout replaces
}

// Member is a program, as far as its stop is concerned.
type Member struct {
	Name    string `json:"name"`
	Place   Place  `json:"place,omitzero"`
	ImageID string `json:"image_id,omitempty"`

	Replica *probes.Replica `json:"replica,omitempty"`
	// Of a replica: whether its controller can tell when it is ready, and the first port that it declares.
	HasProbe bool `json:"has_probe,omitempty"`
	Port     int  `json:"port,omitempty"`
	// After is the programs whose exit its signal waits for, by the stopper's own rules.
	After     []string `json:"after,omitempty"`
	Sidecar   bool     `json:"sidecar,omitempty"`
	Finishes  bool     `json:"finishes,omitempty"`   // it has ended before the stop
	MayFinish bool     `json:"may_finish,omitempty"` // nothing says whether it is a job or a service
	Hooks     int      `json:"hooks,omitempty"`

	// One of Signal, File and Command is set.
	Signal  probes.Signal `json:"signal,omitempty"`
	File    string        `json:"file,omitempty"`
	Command string        `json:"command,omitempty"`
	To      probes.Scope  `json:"to"`
	Grace   time.Duration `json:"grace_ns"`
	Settle  time.Duration `json:"settle_ns,omitempty"`
	PID1    bool          `json:"pid1,omitempty"`
	// WrittenGrace is as in a [Program].
	WrittenGrace time.Duration `json:"written_grace_ns,omitempty"`
}

// Title returns what a sentence calls the program of a name.
func Title(name string) string { return cmp.Or(name, "the target") }

// Declared returns the name that its file, or the scenario, knows it by.
func (m Member) Declared() string { return declared(m.Name, m.Replica) }

// IsNew reports whether a rollout launches it.
func (m Member) IsNew() bool { return m.Replica != nil && m.Replica.New }

// Declared returns that of the program of a name.
func (o *Outline) Declared(name string) string { return cmp.Or(o.Member(name).Declared(), name) }

// WorkloadOf returns nil for a program that no deploy replaces.
func (o *Outline) WorkloadOf(m Member) *Workload { return WorkloadOf(o.Workloads, m.Declared()) }

// Copies lists the programs that were declared under a name.
func (o *Outline) Copies(declared string) []Member {
	return slices.DeleteFunc(slices.Clone(o.Members), func(m Member) bool { return m.Declared() != declared })
}

// IsLone reports whether it is that of a lone target.
func (o *Outline) IsLone() bool { return o.Members[0].Name == "" }

// Member returns the zero Member if there is none of that name.
func (o *Outline) Member(name string) Member {
	if i := slices.IndexFunc(o.Members, func(m Member) bool { return m.Name == name }); i >= 0 {
		return o.Members[i]
	}
	return Member{}
}

// Stopped lists the programs that are there to be stopped.
func (o *Outline) Stopped() (names []string) {
	for _, m := range o.Members {
		if !m.Finishes && !m.IsNew() {
			names = append(names, m.Name)
		}
	}
	return names
}

// Before lists all that the stopper lets end before it signals a program, directly or not.
func (o *Outline) Before(name string) []string {
	earlier := slices.Clone(o.Member(name).After)
	for i := 0; i < len(earlier); i++ {
		for _, further := range o.Member(earlier[i]).After {
			if !slices.Contains(earlier, further) {
				earlier = append(earlier, further)
			}
		}
	}
	return earlier
}

// Precedes reports whether the stopper lets one program end before it signals another.
func (o *Outline) Precedes(earlier, later string) bool {
	return slices.Contains(o.Before(later), earlier)
}

// Open reports whether nothing orders two programs.
func (o *Outline) Open(a, b string) bool {
	return a != b && !o.Precedes(a, b) && !o.Precedes(b, a)
}

// Unordered lists the programs that may be stopped either before or after this one.
func (o *Outline) Unordered(name string) []string {
	return slices.DeleteFunc(o.Stopped(), func(other string) bool { return !o.Open(name, other) })
}

// Lead returns the program in focus or, with none, the first that is stopped.
func (o *Outline) Lead() Member { return o.Member(cmp.Or(o.Focus, o.Stopped()[0])) }

// FocusFirst lists the programs, beginning with [Outline.Lead].
func (o *Outline) FocusFirst() []string {
	names := []string{o.Lead().Name}
	for _, m := range o.Members {
		if m.Name != names[0] {
			names = append(names, m.Name)
		}
	}
	return names
}

// Leaders lists the programs that the stopper lets go ahead of some other, or behind it.
func (o *Outline) Leaders() []string {
	if o.Deploy != "" {
		return nil
	}
	return slices.DeleteFunc(o.Stopped(), func(name string) bool { return len(o.Unordered(name)) == 0 })
}
