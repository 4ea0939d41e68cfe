//go:build linux

package trace

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/racewindow/racewindow/probes"
)

// maxSteps bounds a profile. A loop has shown all it does long before.
const maxSteps = 100_000

// namer gives calls the names by which another trial finds them again.
//
// A notable call is named by its process, subject and occurrence in the phase.
// A minor one, such as a mask change, happens too often and too unevenly for
// that, and counts from the last notable call of its process. In a threaded
// program that last call is a matter of chance, so there the runtime's own
// calls are no steps at all and the rest count as notable.
type namer struct {
	counting *phaseStart
	counts   map[probes.Call]int
	general  map[string]string
	steps    []probes.Step
}

// current returns the phase, and restarts the counts if it is a new one.
func (t *Tracer) current() *phaseStart {
	phase := t.phase.Load()
	if phase != t.counting {
		t.counting, t.counts = phase, map[probes.Call]int{}
		for _, th := range t.threads {
			th.process.since, th.process.minors = "", nil
		}
	}
	return phase
}

// begin gives a new process something to count its first minor calls from.
func (t *Tracer) begin(p *process) {
	if t.current() != nil {
		p.since = t.count(t.counts, probes.Call{Process: p.lineage, Name: "its start"}).String()
	}
}

func (t *Tracer) count(counts map[probes.Call]int, name probes.Call) probes.Call {
	counts[name]++
	name.N = counts[name]
	return name
}

func (t *Tracer) nameStep(th *thread, c *call) {
	phase, p := t.current(), th.process
	if phase == nil || c.noise && p.threaded {
		return
	}
	minor := c.class == probes.MinorCall && !p.threaded
	// Only a profile needs every name. An aim needs those of its own call, and of the one it counts from.
	if aim := t.Aim; t.Profile == "" && (aim == nil || p.lineage != aim.Process || c.name != aim.Name && !strings.HasPrefix(aim.Since, c.name)) {
		if !minor {
			p.since, p.minors = "another call", nil
		}
		return
	}
	name := probes.Call{Process: p.lineage, Name: c.name, Detail: c.detail}
	if c.subject != aSignal {
		name.Detail = t.generalise(c.detail)
	}
	if minor {
		if p.minors == nil {
			p.minors = map[probes.Call]int{}
		}
		name = t.count(p.minors, name)
		name.Since = p.since
	} else {
		name = t.count(t.counts, name)
		p.since, p.minors = name.String(), nil
	}
	c.point = &probes.Point{Phase: phase.phase, Call: name}
	if phase.phase == t.Profile && len(t.steps) < maxSteps {
		t.steps = append(t.steps, probes.Step{
			Call: name, Class: c.class, At: t.observer.Now() - phase.at, Thread: th.id, Alone: len(t.threads) == 1,
		})
		c.step = len(t.steps)
	}
}

var (
	words    = regexp.MustCompile(`[A-Za-z0-9_]+`)
	numbered = regexp.MustCompile(`^([A-Za-z][a-z_]*)?[0-9]+$`)
	ordinary = regexp.MustCompile(`^(_*([A-Z]?[a-z_]*|[A-Z_]*)|x86_64)$`)
	// The templates of mktemp(1) and of Python's tempfile, whose random part can look like a word.
	temporary = regexp.MustCompile(`\btmp(\.[A-Za-z0-9]{10}|[a-z0-9_]{8})\b`)
)

func relative(text, dir string) string {
	if dir == "" {
		return text
	}
	return strings.TrimPrefix(text, dir+"/")
}

// generalise puts * for what differs from trial to trial: numbers and random names.
func (t *Tracer) generalise(text string) string {
	if known, ok := t.general[text]; ok {
		return known
	}
	general := words.ReplaceAllStringFunc(temporary.ReplaceAllString(t.Redact(relative(text, t.Dir)), "tmp*"), func(word string) string {
		switch {
		case ordinary.MatchString(word):
			return word
		case numbered.MatchString(word):
			return strings.TrimRightFunc(word, unicode.IsDigit) + "*"
		default:
			return "*"
		}
	})
	general = strings.ToValidUTF8(general, "?") // a name must survive JSON to be found again
	if t.general == nil || len(t.general) > maxSteps {
		t.general = map[string]string{}
	}
	t.general[text] = general
	return general
}
