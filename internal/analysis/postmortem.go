package analysis

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// Postmortem is what is known of a target that had to be killed, or that panicked.
type Postmortem struct {
	// Blocked is where its threads or goroutines stood just before the KILL. Those that stood
	// in the same place are one entry, and those in the program's own code come first.
	Blocked        []probes.Blocked `json:"blocked,omitempty"`
	BlockedOmitted int              `json:"blocked_omitted,omitempty"` // further ones
	BlockedProblem string           `json:"blocked_problem,omitempty"` // why any could not be read
	ThreadDump     []string         `json:"thread_dump,omitempty"`     // as a JVM printed it
	PanicTrace     []string         `json:"panic_trace,omitempty"`     // its first lines
	Threw          bool             `json:"threw,omitempty"`           // that is the trace of an exception
	// Hung and Panicked say whose those are, and are nil if there are none.
	Hung     *Whose `json:"hung,omitempty"`
	Panicked *Whose `json:"panicked,omitempty"`
}

// Whose names one life of one program.
type Whose struct {
	Program string `json:"program,omitempty"` // empty for a lone target
	Life    int    `json:"life"`              // 0 for the first
}

// PostmortemOf takes a trial that may have hung and one that may have panicked. Either can be nil.
func PostmortemOf(hang, crash *Judged) (p Postmortem) {
	none := &Judged{Trial: &probes.Trial{}}
	if life := hung(cmp.Or(hang, none).Trial); life != nil {
		p.Hung = &Whose{life.Program, life.Number}
		p.Blocked = ownFirst(life.Hang.Blocked)
		p.BlockedOmitted = life.Hang.Omitted
		p.BlockedProblem = life.Hang.Problem
		p.ThreadDump = life.Hang.Dump
	}
	if life := Panicked(*cmp.Or(crash, none)); life != nil {
		p.Panicked = &Whose{life.Program, life.Number}
		p.PanicTrace, p.Threw = life.PanicTrace, life.threw
	}
	return p
}

var (
	// goFrame matches the two lines of one in a Go panic's trace.
	goFrame = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t(.+\.go):(\d+)`)
	// panicking matches the functions that it passes through, on its way from where it began.
	panicking = regexp.MustCompile(`^(panic$|(runtime|sync|internal)[./])`)
)

// PanicPlace returns the line at which a Go program panicked, also if it recovered. Its file has no folder.
func PanicPlace(t Judged) (at probes.Location, known bool) {
	life := Panicked(t)
	if life == nil {
		return at, false
	}
	frames := goFrame.FindAllStringSubmatch(strings.Join(life.PanicTrace, "\n"), -1)
	// Those above are the deferred calls that it ran.
	began := max(0, slices.IndexFunc(frames, func(frame []string) bool { return frame[1] == "panic" }))
	for _, frame := range frames[began:] {
		if line, err := strconv.Atoi(frame[3]); err == nil && !panicking.MatchString(frame[1]) {
			return probes.Location{File: path.Base(frame[2]), Line: line, Function: frame[1]}, true
		}
	}
	return at, false
}

func ownFirst(all []probes.Blocked) []probes.Blocked {
	distance := func(b probes.Blocked) int {
		origins := []probes.Origin{probes.Own, probes.Dependency}
		for i, origin := range origins {
			if Innermost(b.Stack, origin) >= 0 {
				return i
			}
		}
		return len(origins)
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b probes.Blocked) int {
		return distance(a) - distance(b)
	})
}
