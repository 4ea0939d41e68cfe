// Package evidence holds the kinds of evidence, one file each.
//
// A kind is all that racewindow knows of one way to see something happen: what
// a scenario may say of it, how the probe comes to see it, and what the judge
// may conclude. The loader, the probe and the judge ask the kind, and never
// switch on its name.
//
// To add one, write a type that is a [Kind] and one or more of [OnPaths],
// [Sampled] and [Lookable]; list it in kinds; and give it its key in
// scenarios.Evidence.
package evidence

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/glob"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// Name is the key under which a scenario asks for a kind.
type Name string

// kinds are in the order in which messages list them.
var kinds = []Kind{file{}, changed{}, gone{}, line{}, exec{}, tcp{}, closed{}, answer{}}

// Kind is a kind of evidence. It has no state.
type Kind interface {
	Name() Name
	Traits() Traits
	// Validate checks the fields of a Spec that mean something to this kind alone.
	Validate(Spec) error
}

// Traits are what the rest of racewindow must know of a kind.
type Traits struct {
	// Once is set if it can happen to a path only once. If it came before the
	// signal, it cannot come after.
	Once bool
	// Merges is set if the kernel merges repeats, so that only different paths
	// can be counted.
	Merges bool
	// Removal is set if it shows by what is not there. Files that moved
	// meanwhile are then no hint that the wrong one is watched.
	Removal bool
	// Lines is set if its pattern is matched against lines of output or, with a
	// path, of a log. A program can keep those in a buffer.
	Lines bool
	// Commands is set if its pattern is matched against the command line of each
	// exec, for which the program must be traced.
	Commands bool
	// Polled is set if no event announces it, so that it is looked for again and
	// again. It is seen once, and cannot count workers.
	Polled bool
	// Port is what becomes of the port in its address, if that is what it shows.
	Port PortChange
	// Writes is set if it needs to be told of writes to a file.
	Writes bool
	// ShowsService is set if it can say that a service is ready.
	ShowsService bool
	// Actions are those by which a process produces it. A tracer stops at them
	// to say who did.
	Actions []probes.Action
}

// OnPaths is a kind that is told what becomes of the paths that its glob matches.
type OnPaths interface {
	Appeared(Recorder, Sighting)
	Written(Recorder, Sighting)
	// Touched is told of a file whose maker had finished with it, and that has been
	// opened for writing again or given a new date.
	Touched(Recorder, Sighting)
	Vanished(Recorder, Sighting)
}

// Sampled is a kind that a poll can see with no help from events, by comparing
// two samples.
type Sampled interface {
	Sample(glob.Glob) []string
	ShowsBetween(earlier, later []string) bool
}

// Lookable is a kind of which one look tells whether it holds now.
type Lookable interface {
	Holds(context.Context, *Matcher, Scene) bool
}

// Scene is what a look can take in.
type Scene interface {
	httpget.Dialer
	// Output returns the latest output of the program that is looked at.
	Output() string
}

// Arrival is how a path came to be known.
type Arrival int

// The ways for a path to come to be known.
const (
	Existing  Arrival = iota // it was there before the launch
	Announced                // it has an event of its own
	Scanned                  // it was found in a folder that has just appeared
)

// Sighting is a path that matches, and what the glob's {id} captured in it.
type Sighting struct {
	Path  string
	ID    string
	How   Arrival // for one that appeared
	Moved bool    // it was renamed into place
	From  string  // its former name then, if that was watched
}

// Recorder is what the probe's observer does for one watch, at the place in
// its queue that it has come to.
type Recorder interface {
	// Record adds an event.
	Record(Sighting)
	// RecordRepeat adds an event, or extends an unbroken run of the same one.
	RecordRepeat(Sighting)
	// RecordRewrite adds an event that may stand for another worker, or for none.
	RecordRewrite(Sighting)
	// Rename moves the event of s.From to s.Path. It reports false if there is none.
	Rename(s Sighting) bool
	// Stale notes that what is awaited was there before the launch.
	Stale(Sighting)
	// Remember has the path count as vanished when a folder above it does.
	Remember(Sighting)
	// FollowLines has the lines that are added to the file matched.
	FollowLines(Sighting)
}

// Spec is one piece of evidence, as a scenario asks for it.
type Spec struct {
	Kind    Name
	Path    string `json:",omitempty"` // a glob
	Pattern string `json:",omitempty"` // a regexp
	Address string `json:",omitempty"` // a URL, or host:port
	Status  int    `json:",omitempty"`
}

// Names lists the kinds.
func Names() []string {
	var names []string
	for _, kind := range kinds {
		names = append(names, string(kind.Name()))
	}
	return names
}

// kind returns nil if there is no kind of that name.
func (s Spec) kind() Kind {
	for _, kind := range kinds {
		if kind.Name() == s.Kind {
			return kind
		}
	}
	return nil
}

// Traits returns those of the spec's kind; the zero Spec has none.
func (s Spec) Traits() Traits {
	if kind := s.kind(); kind != nil {
		return kind.Traits()
	}
	return Traits{}
}

// InOutput reports whether it is looked for in a program's stdout and stderr.
func (s Spec) InOutput() bool { return s.Traits().Lines && s.Path == "" }

// InLog reports whether it is looked for in the lines of a file.
func (s Spec) InLog() bool { return s.Traits().Lines && s.Path != "" }

// CapturesID reports whether its events name a worker.
func (s Spec) CapturesID() bool {
	pattern, err := regexp.Compile(s.Pattern)
	return glob.Captures(s.Path) || err == nil && pattern.SubexpIndex("id") > 0
}

// String words it for a message: "file stopping", "line done in app.log".
func (s Spec) String() string {
	text := string(s.Kind) + " " + s.Pattern + s.Address
	if s.InLog() {
		text += " in "
	}
	return text + s.Path
}

// Validate says what keeps the evidence from being watched for.
func (s Spec) Validate() error {
	matcher, err := s.Compile("/")
	if err != nil {
		return err
	}
	return matcher.Kind.Validate(s)
}

// Matcher is a Spec made ready for use. It is safe for concurrent use.
type Matcher struct {
	Spec   Spec
	Kind   Kind
	Traits Traits
	Glob   glob.Glob

	pattern *regexp.Regexp
}

// Compile makes the spec ready for use, with relative paths starting at base.
func (s Spec) Compile(base string) (*Matcher, error) {
	kind := s.kind()
	if kind == nil {
		return nil, fmt.Errorf("there is no evidence of the kind %q", s.Kind)
	}
	paths, globErr := glob.Parse(base, s.Path)
	pattern, patternErr := regexp.Compile(s.Pattern)
	if err := errors.Join(globErr, patternErr); err != nil {
		return nil, err
	}
	return &Matcher{Spec: s, Kind: kind, Traits: kind.Traits(), Glob: paths, pattern: pattern}, nil
}

// Match is what a pattern found in a line or a command.
type Match struct {
	ID      string // what the group "id" captured
	AtStart bool   // it begins at the text's first byte
}

// MatchText matches a line or a command.
func (m *Matcher) MatchText(text []byte) (match Match, matches bool) {
	bounds := m.pattern.FindSubmatchIndex(text)
	if bounds == nil {
		return Match{}, false
	}
	for group, name := range m.pattern.SubexpNames() { // each alternative can have its own
		if name == "id" && bounds[2*group] >= 0 && match.ID == "" {
			match.ID = string(text[bounds[2*group]:bounds[2*group+1]])
		}
	}
	match.AtStart = bounds[0] == 0
	return match, true
}

// Holds takes one look. A kind that cannot be looked at never holds.
func (m *Matcher) Holds(ctx context.Context, scene Scene) bool {
	lookable, can := m.Kind.(Lookable)
	return can && lookable.Holds(ctx, m, scene)
}
