package scenarios

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
)

func staleEvidence(v *Survey) (found []Diagnosis) {
	what := map[probes.Name]string{probes.Ready: "ready file", probes.Sentinel: "sentinel", probes.Stopped: "stop file"}
	for _, name := range slices.Sorted(maps.Keys(v.stale)) {
		found = append(found, Diagnosis{
			Code:    "stale-evidence",
			Message: fmt.Sprintf("The %s %s was there before the target started, probably left by an earlier run.", what[name], v.stale[name]),
			Next:    "Delete it from target.dir, or remove it in target.setup.",
		})
	}
	return found
}

// misplacedEvidence explains a watched path that showed nothing.
func misplacedEvidence(v *Survey) (found []Diagnosis) {
	if v.diagnostic == nil {
		return nil
	}
	for _, e := range v.scenario.evidence() {
		s, watched := v.sightings[e.name], v.diagnostic.Watched[e.name]
		_, seenNow := v.diagnostic.First(e.name)
		if watched == "" || s.missed == 0 || seenNow || v.stale[e.name] != "" || v.diagnostic.Blind[e.name] != "" {
			continue
		}
		elsewhere, others, moved := v.touchesAround(e.watch().Path, watched)
		switch {
		case moved || s.seen > 0:
		case elsewhere != "":
			found = append(found, Diagnosis{
				Code:    "sentinel-elsewhere",
				Message: fmt.Sprintf("%s watches %s, but the target made %s: it takes that path from another folder.", e.key, watched, elsewhere),
				Next:    fmt.Sprintf("Point %s there, or set target.cwd or target.env so that the target writes where it is watched.", e.key),
			})
		case e.name == probes.Done && v.sightings[probes.Start].missed > 0: // there may have been nothing to finish
		case len(others) > 0 && (e.name != probes.Sentinel || v.killed == nil) && e.Gone == "":
			found = append(found, Diagnosis{
				Code:    "evidence-silent",
				Message: fmt.Sprintf("%s watches %s, which never moved, while these did: %s. The target may show it in another file.", e.key, watched, some(others)),
				Next:    fmt.Sprintf("If one of them is the evidence, point %s at it.", e.key),
			})
		}
	}
	return found
}

// touchesAround sorts the files that the target changed: one of the pattern's
// name in another folder, the rest, and whether the watched path was among them.
func (v *Survey) touchesAround(pattern, watched string) (elsewhere string, others []string, moved bool) {
	// The name is the last part, with as many folders as it takes to say something.
	parts := strings.Split(path.Clean(pattern), "/")
	from := len(parts) - 1
	for from > 0 && strings.Trim(strings.ReplaceAll(parts[from], "{id}", ""), "*?") == "" {
		from--
	}
	anywhere, err := probes.ParseGlob("/", "**/"+path.Join(parts[from:]...))
	here, hereErr := probes.ParseGlob("/", watched)
	if err != nil || hereErr != nil {
		return "", nil, false
	}
	for _, touch := range v.activity().Touches {
		if touch.Action == probes.LookedFor || !path.IsAbs(touch.Path) || strings.HasPrefix(touch.Path, "/dev/") && !strings.HasPrefix(touch.Path, "/dev/shm/") {
			continue
		}
		_, isHere := here.Match(touch.Path)
		_, isNamesake := anywhere.Match(touch.Path)
		switch {
		case isHere:
			moved = moved || touch.Action == probes.Wrote
		case isNamesake && elsewhere == "":
			elsewhere = touch.Path
		case touch.Action != probes.MadeDir && !slices.Contains(others, touch.Path) && !v.isEvidence(touch.Path):
			others = append(others, touch.Path)
		}
	}
	return elsewhere, others, moved
}

func (v *Survey) isEvidence(file string) bool {
	return slices.ContainsFunc(v.diagnostic.Events, func(e probes.Event) bool { return e.Text == file })
}

func stopFileElsewhere(v *Survey) []Diagnosis {
	if v.killed == nil || v.scenario.Stop.File == "" {
		return nil
	}
	stop, _ := v.killed.First(probes.Stopped)
	var looked []string
	for _, touch := range v.activity().Touches {
		if touch.Action == probes.LookedFor {
			looked = append(looked, touch.Path)
		}
	}
	if len(looked) == 0 || slices.Contains(looked, stop.Text) {
		return nil
	}
	return []Diagnosis{{
		Code:    "stop-file-elsewhere",
		Message: fmt.Sprintf("The stop file was made at %s, but the target looks for %s: relative to its own working folder, or to its script.", stop.Text, some(looked)),
		Next:    "Set stop.file to " + looked[0] + ", or give the target an absolute path.",
	}}
}

// buffering says how line evidence was held in a buffer, if it was.
func (v *Survey) buffering(e named) string {
	const (
		wholeBuffer = 4000
		muchEarlier = 20 * time.Millisecond
		burst       = "came only in one burst at exit"
		blocks      = "came in blocks of 4 or 8 KiB"
	)
	s := v.sightings[e.name]
	if e.Line == "" || e.In == "" && v.scenario.Target.TTY {
		return ""
	}
	if s.blocks {
		return blocks
	}
	always := s.seen > 0 && s.inLastWrite == s.seen
	if v.diagnostic == nil {
		return lacking(!always || s.inBurst == 0 || e.In != "", burst)
	}
	line, seenNow := v.diagnostic.First(e.name)
	end, _ := v.diagnostic.First(probes.Exited)
	lines, writes, size := v.diagnostic.Streams[line.Stream].Lines, 0, int64(0)
	for _, touch := range v.activity().Touches {
		if touch.Action == probes.Wrote && (touch.Path == line.Stream || e.In == "" && (touch.Path == "stdout" || touch.Path == "stderr")) {
			writes, size = writes+touch.Count, size+touch.Bytes
		}
	}
	switch {
	case !seenNow:
	case e.In != "" && writes > 0 && size/int64(writes) >= wholeBuffer/2 && lines > 4*writes:
		return blocks
	case e.In != "" && always && writes == 1 && lines > 1:
		return burst
	case e.In != "":
	case s.seen == 0 && s.missed > 0:
		return "died in the buffer: it shows only on a terminal"
	case always && s.inBurst > 0 && writes >= lines: // on a terminal it writes line by line
		return burst
	case always && end.At-line.At > muchEarlier+10*s.beforeExit:
		return "came only at exit, and on a terminal comes long before"
	}
	return ""
}

func outputBuffered(v *Survey) (found []Diagnosis) {
	for _, e := range v.scenario.evidence() {
		how := v.buffering(e)
		if how == "" {
			continue
		}
		next := "Set target.tty: true, or have the target flush each line."
		if e.In != "" {
			next = "Have the target flush each line of that file, or watch other evidence."
		}
		found = append(found, Diagnosis{
			Code:    "output-buffered",
			Message: fmt.Sprintf("The line that %s watches %s. The target buffers its output, so the line's time is that of the flush, and gives no window and no late starts.", e.key, how),
			Next:    next,
		})
	}
	return found
}

func markerLags(v *Survey) []Diagnosis {
	if !v.late || v.diagnostic == nil || v.scenario.Workers.DatedBy == ByFork {
		return nil
	}
	byFork := *v.scenario
	byFork.Workers.DatedBy = ByFork
	h := readHistory(&byFork, v.diagnostic, nil)
	ownMarkers := len(h.starts) > 0 && !slices.ContainsFunc(h.starts, func(e probes.Event) bool { return e.Fork == nil || e.Place != *e.Fork })
	if !ownMarkers || h.sentinel == nil || len(h.afterSentinel) > 0 {
		return nil
	}
	return []Diagnosis{{
		Code: "marker-lags",
		Message: "Start markers came after the sentinel, but each worker writes its own marker, some time after its fork, " +
			"and in a traced trial every worker was forked before the sentinel. The markers may only be lagging.",
		Next: "Set workers.dated_by: fork, which dates each start by its fork and so tells a lag from a race.",
	}}
}
