package draft

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// guesses is what the watched trials suggest.
type guesses struct {
	ready, sentinel, start, done suggestion
	readyAfter                   time.Duration // how long after the program was up that came
	firstStart                   time.Duration // how long after ready a few workers have started
	leftovers                    []string
	program                      string // whose the markers are

	hintsAtWork                bool // it named a job, if too few for a series
	pairsWork, isSentinelFinal bool // see [Draft]
}

// suggestion is a value in YAML, or none, with the reason for it.
type suggestion struct{ value, why string }

// candidate is a kind of thing that the target did: a file it made, or a line it printed.
type candidate struct {
	program string
	kind    evidence.Name
	pattern string // a glob with {id}, or a regexp with a group named id
	words   string // what to look for hints in

	ids     map[string]bool
	byID    map[string]time.Duration // in the first trial, from ready
	removed bool                     // by some stop
	before  map[int]bool             // the trials in which it came before the signal
	times   []time.Duration          // in the first trial, from ready
	first   map[int]time.Duration    // in each trial that had it, likewise
}

var (
	readyWords = regexp.MustCompile(`(?i)ready|listen|serving|running|started|\bup\b`)
	stopWords  = regexp.MustCompile(`(?i)stop|shut|drain|term|quit|clos|exit|halt`)
	finalWords = regexp.MustCompile(`(?i)\b(stopped|closed|exited|terminated|halted)\W*$`)
	startWords = regexp.MustCompile(`(?i)start|begin|spawn|launch|running|dispatch|claim|took|process|picked|working|execut`)
	jobWords   = regexp.MustCompile(`(?i)\b(` + JobNouns + `)([_.]?id)?\W*\d`)
	doneWords  = regexp.MustCompile(`(?i)done|finish|complete|\bend|result|\bout`)
	// trouble matches a line that tells of a fault, or is indented as the frames of a traceback are.
	trouble   = regexp.MustCompile(`(?i)^\s|traceback|exception|error|panic|fatal|fail|warn|goroutine|caused by|\.\w+:\d+$`)
	lockNames = regexp.MustCompile(`(?i)(^|[._-])(lock|lck|pid)$`)
	givesBack = regexp.MustCompile(GivenBack)
	someJobs  = regexp.MustCompile(`(?i)\b(` + JobNouns + `)\(?s\b`)
)

// GivenBack matches a line which says that a job was put back, and so is not lost.
const GivenBack = `(?i:re-?queu|put(ting)? back|back (in|on)to|returned|releas|nack|reschedul)`

const (
	// leastFamily is how many ids make a series of markers.
	leastFamily = 3
	// noticing is how long after a program is up a traced trial may count it as ready.
	noticing = 30 * time.Millisecond
)

// guesses returns those of a lone target or, of several programs, of the first whose jobs can be followed.
func (seen observed) guesses() (g guesses) {
	for _, program := range seen.programs {
		own := seen.guess(program)
		if program == "" || own.pairsWork {
			return own
		}
		g.hintsAtWork = g.hintsAtWork || own.hintsAtWork
	}
	return g
}

func (seen observed) guess(program string) (g guesses) {
	trials := seen.trials
	g.program = program
	candidates := slices.DeleteFunc(collect(trials, program, seen.cwd), func(c *candidate) bool { return len(c.first) < len(trials) })
	pick := func(hint *regexp.Regexp, needHint bool, fits func(*candidate) bool) *candidate {
		var first *candidate
		for _, c := range candidates {
			if fits(c) {
				if hint.MatchString(c.words) {
					return c
				}
				first = cmp.Or(first, c)
			}
		}
		if needHint {
			return nil
		}
		return first
	}
	series := func(c *candidate) bool { return len(c.times) >= leastFamily && len(c.ids) >= leastFamily }
	onlyAfterSignal := func(c *candidate) bool { return len(c.before) == 0 && !series(c) }
	seriesNotOfEnds := func(c *candidate) bool { return series(c) && !doneWords.MatchString(c.words) }
	start := cmp.Or(pick(startWords, true, series), pick(startWords, false, seriesNotOfEnds))
	announcement := func(c *candidate) bool {
		return len(c.times) == 1 && len(c.before) == len(trials) && c.cameWhenUp(start)
	}

	g.hintsAtWork = pick(startWords, true, func(c *candidate) bool { return !c.ids[""] && !readyWords.MatchString(c.words) }) != nil ||
		pick(jobWords, true, func(c *candidate) bool { return !c.ids[""] }) != nil

	ready := pick(readyWords, true, announcement)
	g.ready = ready.suggest(false, "it came once, when the program was up, and looks like readiness")
	if ready != nil {
		g.readyAfter = ready.times[0]
	}
	// What a program leaves as it dies is no sign that it is stopping.
	diedBadly := func(t *probes.Trial) bool {
		life := t.Life(program, 0)
		return life.AtKill == nil && *life.Exit != probes.Status{}
	}
	if len(seen.faults) == 0 || !slices.ContainsFunc(trials, diedBadly) {
		sentinel := pick(stopWords, false, onlyAfterSignal)
		g.sentinel = sentinel.suggest(false, "it came after the signal every time, and never before")
		g.isSentinelFinal = sentinel != nil && (finalWords.MatchString(sentinel.words) || sentinel.kind == evidence.File && stopWords.MatchString(sentinel.words))
	}
	if start != nil {
		g.start = start.suggest(true, fmt.Sprintf("one for each of %d ids", len(start.ids)))
		if third := start.times[leastFamily-1]; third > 20*time.Millisecond {
			g.firstStart = third.Round(10 * time.Millisecond)
		}
		done := pick(doneWords, false, func(c *candidate) bool {
			shared := slices.DeleteFunc(slices.Collect(maps.Keys(c.ids)), func(id string) bool { return !start.ids[id] })
			// Most, not all: of a long output, only the first and last lines are kept.
			sameIDs := 2*len(shared) > min(len(c.ids), len(start.ids))
			// The last job of the series may be the one that the stop cut off.
			return c != start && len(c.ids) >= leastFamily-1 && sameIDs && c.times[0] > start.times[0]
		})
		g.done = done.suggest(true, "it follows a start, with the same id")
		g.pairsWork = done != nil && (trials[0].Life(program, 0).Omitted > 0 || !hasHole(start, done, seen.ranFor)) &&
			!slices.ContainsFunc(trials, func(t *probes.Trial) bool { return givesBackUnnamed(t, program) })
	}
	for _, c := range candidates {
		if c.removed && lockNames.MatchString(path.Base(c.words)) {
			g.leftovers = append(g.leftovers, strings.Replace(c.pattern, "{id}", "*", 1))
		}
	}
	if program == "" {
		g.leftovers = append(g.leftovers, seen.scratchOfStop()...)
	}
	return g
}

// scratchOfStop returns a glob for each temporary file that is begun only by the stop. One that stays is a save cut short.
func (seen observed) scratchOfStop() (globs []string) {
	stable, begunEarlier := stableNames(seen.trials), map[string]bool{}
	for _, t := range seen.trials {
		signal, _ := t.First(probes.Stopped)
		for _, touch := range touchesOf(t, "") {
			if touch.Action == probes.Created && paths.IsTemporary(touch.Path) {
				glob, _ := fileShape(strings.TrimPrefix(touch.Path, seen.cwd+"/"), stable)
				glob = strings.Replace(glob, "{id}", "*", 1)
				begunEarlier[glob] = begunEarlier[glob] || touch.First < signal.At
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(begunEarlier)), func(glob string) bool {
		return begunEarlier[glob] || !paths.IsTemporary(glob)
	})
}

// givesBackUnnamed reports whether a stop said that it put back work which it had taken ahead, as by "restoring 4
// unacknowledged messages". Nothing then tells which jobs those were.
func givesBackUnnamed(t *probes.Trial, program string) bool {
	signal, _ := t.FirstOf(program, 0, probes.Stopped)
	return slices.ContainsFunc(t.Life(program, 0).Output, func(line probes.OutputLine) bool {
		return line.At > signal.At && givesBack.MatchString(line.Text) && someJobs.MatchString(line.Text)
	})
}

// hasHole reports whether a job that had ample time before the signal was not seen to end. Its end then has
// other forms too, so a job with none proves nothing.
func hasHole(start, done *candidate, signal time.Duration) bool {
	var longest time.Duration
	for id, ended := range done.byID {
		if began, isKnown := start.byID[id]; isKnown {
			longest = max(longest, ended-began)
		}
	}
	for id, began := range start.byID {
		if _, hasEnded := done.byID[id]; !hasEnded && began+2*longest+noticing < signal {
			return true
		}
	}
	return false
}

// cameWhenUp reports whether it came, in some trial, as the program got ready or later. One that starts work
// is up by then, however long a busy machine takes to notice.
func (c *candidate) cameWhenUp(start *candidate) bool {
	for trial, at := range c.first {
		if at >= -noticing || start != nil && at >= start.first[trial]-noticing {
			return true
		}
	}
	return false
}

func (c *candidate) suggest(withID bool, why string) suggestion {
	if c == nil {
		return suggestion{}
	}
	pattern := c.pattern
	if !withID {
		pattern = strings.NewReplacer("{id}", "*", named(anyID), anyID, named(anyValue), anyValue).Replace(pattern)
	}
	if c.program != "" {
		return suggestion{fmt.Sprintf("{%s: %s, of: %s}", c.kind, quote(pattern), quote(c.program)), why}
	}
	return suggestion{fmt.Sprintf("{%s: %s}", c.kind, quote(pattern)), why}
}

// collect returns the candidates in the order of their first appearance.
func collect(trials []*probes.Trial, program, cwd string) (candidates []*candidate) {
	stable := stableNames(trials)
	known := map[string]*candidate{}
	for i, t := range trials {
		ready, _ := t.First(probes.Ready)
		signal, _ := t.FirstOf(program, 0, probes.Stopped)
		output := t.Life(program, 0).Output
		note := func(kind evidence.Name, pattern, words, id string, at time.Duration) {
			c := known[string(kind)+pattern]
			if c == nil {
				if i > 0 {
					return
				}
				c = &candidate{
					program: program, kind: kind, pattern: pattern, words: words,
					first: map[int]time.Duration{}, ids: map[string]bool{}, byID: map[string]time.Duration{}, before: map[int]bool{},
				}
				known[string(kind)+pattern] = c
				candidates = append(candidates, c)
			}
			if first, had := c.first[i]; !had || at-ready.At < first {
				c.first[i] = at - ready.At
			}
			c.ids[id] = true
			if at < signal.At {
				c.before[i] = true
			}
			if i == 0 {
				c.times, c.byID[id] = append(c.times, at-ready.At), at-ready.At
			}
		}
		for _, touch := range touchesOf(t, program) {
			name := strings.TrimPrefix(touch.Path, cwd+"/")
			switch {
			case isIncidental(name), program != "": // each of several has files of its own
			case touch.Action == probes.Removed && touch.Last > signal.At:
				if glob, _ := fileShape(name, stable); known[string(evidence.File)+glob] != nil {
					known[string(evidence.File)+glob].removed = true
				}
			case touch.Action == probes.Created, touch.Action == probes.MadeDir && lockNames.MatchString(name):
				glob, id := fileShape(name, stable)
				note(evidence.File, glob, name, id, touch.First)
			}
		}
		for _, line := range output {
			// Lines that came all at once, at the end, sat in a buffer.
			otherTime := func(l probes.OutputLine) bool { return l.Stream == line.Stream && l.At != line.At }
			allAtOnce := len(output) > leastFamily && !slices.ContainsFunc(output, otherTime)
			burst := line.At > signal.At && allAtOnce
			if text := strings.TrimSpace(line.Text); text != "" && !burst && !trouble.MatchString(line.Text) {
				pattern, id := lineShape(text)
				note(evidence.Line, pattern, text, id, line.At)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.times[0], b.times[0]) })
	return candidates
}

// touchesOf returns none for a program that was not traced.
func touchesOf(t *probes.Trial, program string) []probes.Touch {
	return cmp.Or(t.Life(program, 0).Trace.Activity, &probes.Activity{}).Touches
}

// isIncidental reports whether a file is of the kind that says nothing of a program's work.
func isIncidental(file string) bool {
	return strings.HasPrefix(file, "/dev/") || strings.Contains(file, "__pycache__") ||
		strings.HasSuffix(file, ".tmp")
}

// stableNames returns the names of files and folders that every trial used; the rest are random.
func stableNames(trials []*probes.Trial) func(string) bool {
	seen := map[string]map[int]bool{}
	for i, t := range trials {
		for _, touch := range touchesOf(t, "") {
			for name := range strings.SplitSeq(touch.Path, "/") {
				if seen[name] == nil {
					seen[name] = map[int]bool{}
				}
				seen[name][i] = true
			}
		}
	}
	return func(name string) bool { return len(seen[name]) == len(trials) }
}
