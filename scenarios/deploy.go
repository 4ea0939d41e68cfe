package scenarios

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/internal/document"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file has the keys that replace a program in place of stopping it.

const (
	defaultWatch      = time.Second
	defaultSweptWatch = 200 * time.Millisecond
	// defaultInterruption is the latest that a reload is interrupted.
	defaultInterruption = 200 * time.Millisecond
)

// reloadDelay is the default of stop.delay under clients, which go on for long after a reload.
var reloadDelay = Range{Min: Duration(10 * time.Millisecond), Max: Duration(50 * time.Millisecond)}

// Reload has the program take up a new configuration or version while it serves, by itself or by a
// successor. One of Signal and Command is set. In a file, a bare string means either.
type Reload struct {
	Signal        probes.Signal `json:"signal,omitempty"`
	Command       string        `json:"command,omitempty" jsonschema_description:"Run by sh beside the program, with its id in $MAINPID."`
	Until         *Evidence     `json:"until,omitempty" jsonschema_description:"What shows that it is done. Default: its processes and listeners have stopped changing."`
	Watch         *Duration     `json:"watch,omitempty" jsonschema_description:"How long the clients go on after that. Default: 1s; in a sweep, 200ms."`
	InterruptedBy Interruption  `json:"interrupted_by,omitempty" jsonschema_description:"A signal that stops it in the middle of the reload, or the word reload for a second one."`
}

// signalLike matches what is meant for a signal, even if it is none.
var signalLike = regexp.MustCompile(`^[A-Z0-9+]+$`)

// ParseReload reads a signal or a command.
func ParseReload(text string) (r Reload, err error) {
	if text = strings.TrimSpace(text); probes.Signal(text).Number() == 0 && !signalLike.MatchString(text) {
		return Reload{Command: text}, nil
	}
	err = r.Signal.UnmarshalText([]byte(text))
	return r, err
}

// Interruption is a signal, or [ByReload].
type Interruption string

// ByReload is a second reload.
const ByReload Interruption = "reload"

// UnmarshalText reads either.
func (i *Interruption) UnmarshalText(text []byte) error {
	var signal probes.Signal
	if Interruption(text) == ByReload {
		*i = ByReload
	} else if err := signal.UnmarshalText(text); err != nil {
		return fmt.Errorf("%q is neither a signal, such as TERM, nor the word reload", text)
	} else {
		*i = Interruption(signal)
	}
	return nil
}

// StopSignal returns the signal that stops the program in the middle of the reload, if one does. A nil Reload has none.
func (r *Reload) StopSignal() probes.Signal {
	if r == nil || r.InterruptedBy == ByReload || probes.Signal(r.InterruptedBy) == r.Signal {
		return ""
	}
	return probes.Signal(r.InterruptedBy)
}

// Rollout replaces some of several programs as their controller would. In a file, true is a Rollout
// with nothing set, and names mean Of.
type Rollout struct {
	Of          []string        `json:"of,omitempty" document:"list" jsonschema_description:"The programs to replace, or the workload of a manifest. Default: that workload, or the programs that are built."`
	Replicas    int             `json:"replicas,omitempty" jsonschema_description:"Default: as the file says."`
	Surge       *topology.Share `json:"surge,omitempty" jsonschema_description:"How many replicas more there may be, as 1 or 25%. Default: as the file says."`
	Unavailable *topology.Share `json:"unavailable,omitempty" jsonschema_description:"How many fewer may be ready. Default: as the file says."`
	To          string          `json:"to,omitempty" jsonschema_description:"The new version: image:NAME, a folder, a file or a git ref. Default: the same."`

	off bool // it was written as false
}

func parseRollout(text string) (Rollout, error) {
	if choice, err := parseRestart(text); err == nil {
		return Rollout{off: choice.off}, nil
	}
	return Rollout{Of: strings.Split(strings.ReplaceAll(text, " ", ""), ",")}, nil
}

// spellOut writes a reload or a rollout that is given in short as keys, so that an override can add to them.
func spellOut(doc *document.Document, override string) error {
	key, _, _ := strings.Cut(override, ".")
	text, isShort := doc.Short(key)
	var keys []byte
	switch {
	case isShort && key == "reload":
		reload, _ := ParseReload(text) // what is no signal is refused later
		keys, _ = json.Marshal(reload)
	case isShort && key == "rollout":
		rollout, _ := parseRollout(text)
		keys, _ = json.Marshal(rollout)
	default:
		return nil
	}
	return doc.Set(key + "=" + string(keys))
}

// RunsOn reports whether the scenario has a reload or a rollout that no stop interrupts, so that its
// programs serve to the end.
func (s *Scenario) RunsOn() bool {
	return s.Rollout != nil || s.Reload != nil && s.Reload.StopSignal() == ""
}

func (s *Scenario) fillDeploy(d Defaults) {
	if d.Sweep && s.From != "" { // its points are those of a stop
		s.Stop.Evict = cmp.Or(s.Stop.Evict, new(true))
	}
	if s.Reload == nil {
		return
	}
	watch := defaultWatch
	if d.Sweep {
		watch = defaultSweptWatch
	}
	s.Reload = new(*s.Reload)
	s.Reload.Watch = cmp.Or(s.Reload.Watch, new(Duration(watch)))
	if s.Reload.InterruptedBy != "" {
		s.Stop.Again = cmp.Or(s.Stop.Again, &Range{Max: Duration(defaultInterruption)})
	}
}

// deployOf says what is done to some programs in place of a plain stop.
func (s *Scenario) deployOf(whole *topology.Topology) probes.Deploy {
	speaksOfStop := s.IsFormat1() || s.HasCalls() || s.HasLoadCommand() || s.Sentinel != nil || s.Restart != nil ||
		s.Workers.Start != nil || s.Chaos.Kill != nil || s.Chaos.Freeze != nil || len(s.Expect.Order)+len(s.Expect.Within) > 0 ||
		s.Stop.Signal != "" || s.Stop.Again != nil || s.Stop.File+s.Stop.Command != ""
	switch {
	case s.Reload != nil:
		return probes.Reload
	case s.Rollout != nil:
		return probes.Rollout
	case len(whole.Workloads) > 0 && whole.Workloads[0].Kind.IsJob() && !*cmp.Or(s.Stop.Evict, &speaksOfStop):
		return probes.Job
	}
	return ""
}
