package diagnose

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/glob"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// This file explains evidence that is old, or that is watched for in the wrong place.

func staleEvidence(v *judge.Survey) (found []scenarios.Diagnosis) {
	what := map[probes.Name]string{
		probes.Ready:    "ready file",
		probes.Sentinel: "sentinel",
		probes.Stopped:  "stop file",
	}
	for _, name := range slices.Sorted(maps.Keys(v.Stale)) {
		found = append(found, scenarios.Diagnosis{
			Code: "stale-evidence",
			Message: fmt.Sprintf("The %s %s was there before the target started, "+
				"probably left by an earlier run.", what[name], v.Stale[name]),
			Next: "Delete it from target.dir, or remove it in target.setup.",
		})
	}
	return found
}

// misplacedEvidence explains a watched path that showed nothing.
func misplacedEvidence(v *judge.Survey) (found []scenarios.Diagnosis) {
	for _, e := range v.Model.Evidence {
		if !neverShowed(v, e) {
			continue
		}
		watched := v.Diagnostic.Watched[e.Name]
		switch touched := touchesAround(v, e.Path, watched); {
		case touched.itself:
		case touched.namesake != "":
			found = append(found, scenarios.Diagnosis{
				Code: "sentinel-elsewhere",
				Message: fmt.Sprintf("%s watches %s, but the target made %s: "+
					"it takes that path from another folder.", e.Key, watched, touched.namesake),
				Next: fmt.Sprintf("Point %s there, or set target.cwd or target.env "+
					"so that the target writes where it is watched.", e.Key),
			})
		case len(touched.others) > 0 && !mayRightlyBeSilent(v, e):
			found = append(found, scenarios.Diagnosis{
				Code: "evidence-silent",
				Message: fmt.Sprintf("%s watches %s, which never moved, while these did: %s. "+
					"The target may show it in another file.", e.Key, watched, words.Some(touched.others)),
				Next: fmt.Sprintf("If one of them is the evidence, point %s at it.", e.Key),
			})
		}
	}
	return found
}

// neverShowed reports whether evidence on a path was due and never seen, not even in
// the diagnostic trial, with nothing known to have hidden it.
func neverShowed(v *judge.Survey, e judge.Evidence) bool {
	if v.Diagnostic == nil || v.Diagnostic.Watched[e.Name] == "" {
		return false
	}
	seen, missed := v.Sightings(e.Name)
	_, seenNow := v.Diagnostic.First(e.Name)
	hidden := v.Stale[e.Name] != "" || v.Diagnostic.Blind[e.Name] != ""
	return missed > 0 && seen == 0 && !seenNow && !hidden
}

// mayRightlyBeSilent reports whether other files that moved are no hint of a mistake.
func mayRightlyBeSilent(v *judge.Survey, e judge.Evidence) bool {
	_, noStart := v.Sightings(probes.Start)
	nothingToFinish := e.Name == probes.Done && noStart > 0
	isKilled := !v.Model.Format1 && v.Model.Outline.Lead().Signal == probes.Kill
	neverBeganToStop := e.Name == probes.Sentinel && (v.Killed != nil || len(v.NeverHandled())+len(v.DiedTooSoon()) > 0 || v.Crashed || isKilled)
	return nothingToFinish || neverBeganToStop || e.Traits().Removal
}

// touches sorts the files that the target changed, as seen from one watched path.
type touches struct {
	itself   bool     // it wrote to the watched path
	namesake string   // the first of the same name in another folder
	others   []string // the rest, less those that are evidence
}

func touchesAround(v *judge.Survey, pattern, watched string) (found touches) {
	anywhere, err := glob.Parse("/", "**/"+tellingName(pattern))
	here, hereErr := glob.Parse("/", watched)
	if err != nil || hereErr != nil {
		return touches{}
	}
	for _, touch := range v.Activity().Touches {
		if !changesFile(touch) {
			continue
		}
		_, isHere := here.Match(touch.Path)
		_, isNamesake := anywhere.Match(touch.Path)
		switch {
		case isHere:
			found.itself = found.itself || touch.Action == probes.Wrote
		case isNamesake && found.namesake == "":
			found.namesake = touch.Path
		case touch.Action == probes.MadeDir, isEvidence(v, touch.Path):
		case !slices.Contains(found.others, touch.Path):
			found.others = append(found.others, touch.Path)
		}
	}
	return found
}

// tellingName returns a pattern's last part, with as many folders before it as it
// takes to say something: "started/{id}" and not "{id}".
func tellingName(pattern string) string {
	parts := strings.Split(path.Clean(pattern), "/")
	from := len(parts) - 1
	for from > 0 && strings.Trim(strings.ReplaceAll(parts[from], "{id}", ""), "*?") == "" {
		from--
	}
	return path.Join(parts[from:]...)
}

func changesFile(touch probes.Touch) bool {
	isDevice := paths.Within(touch.Path, "/dev") && !paths.Within(touch.Path, "/dev/shm")
	return touch.Action != probes.LookedFor && path.IsAbs(touch.Path) && !isDevice
}

func isEvidence(v *judge.Survey, file string) bool {
	return slices.ContainsFunc(v.Diagnostic.Events, func(e probes.Event) bool { return e.Text == file })
}

func stopFileElsewhere(v *judge.Survey) []scenarios.Diagnosis {
	if v.Killed == nil || v.Model.Outline.Member(v.Killed.MainProgram()).File == "" {
		return nil
	}
	stop, _ := v.Killed.FirstOf(v.Killed.MainProgram(), 0, probes.Stopped)
	var lookedFor []string
	for _, touch := range v.Activity().Touches {
		if touch.Action == probes.LookedFor {
			lookedFor = append(lookedFor, touch.Path)
		}
	}
	if len(lookedFor) == 0 || slices.Contains(lookedFor, stop.Text) {
		return nil
	}
	return []scenarios.Diagnosis{{
		Code: "stop-file-elsewhere",
		Message: fmt.Sprintf("The stop file was made at %s, but the target looks for %s: "+
			"relative to its own working folder, or to its script.", stop.Text, words.Some(lookedFor)),
		Next: "Set stop.file to " + lookedFor[0] + ", or give the target an absolute path.",
	}}
}
