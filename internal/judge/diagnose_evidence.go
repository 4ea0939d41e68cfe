package judge

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/glob"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// This file explains evidence that is old, or that is watched for in the wrong place.

func staleEvidence(v *Survey) (found []scenarios.Diagnosis) {
	what := map[probes.Name]string{
		probes.Ready:    "ready file",
		probes.Sentinel: "sentinel",
		probes.Stopped:  "stop file",
	}
	for _, name := range slices.Sorted(maps.Keys(v.stale)) {
		found = append(found, scenarios.Diagnosis{
			Code: "stale-evidence",
			Message: fmt.Sprintf("The %s %s was there before the target started, "+
				"probably left by an earlier run.", what[name], v.stale[name]),
			Next: "Delete it from target.dir, or remove it in target.setup.",
		})
	}
	return found
}

// misplacedEvidence explains a watched path that showed nothing.
func misplacedEvidence(v *Survey) (found []scenarios.Diagnosis) {
	for _, e := range v.model.Evidence {
		if !v.neverShowed(e) {
			continue
		}
		watched := v.diagnostic.Watched[e.Name]
		switch touched := v.touchesAround(e.Path, watched); {
		case touched.itself:
		case touched.namesake != "":
			found = append(found, scenarios.Diagnosis{
				Code: "sentinel-elsewhere",
				Message: fmt.Sprintf("%s watches %s, but the target made %s: "+
					"it takes that path from another folder.", e.Key, watched, touched.namesake),
				Next: fmt.Sprintf("Point %s there, or set target.cwd or target.env "+
					"so that the target writes where it is watched.", e.Key),
			})
		case len(touched.others) > 0 && !v.mayRightlyBeSilent(e):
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
func (v *Survey) neverShowed(e Evidence) bool {
	if v.diagnostic == nil || v.diagnostic.Watched[e.Name] == "" {
		return false
	}
	s := v.sightings[e.Name]
	_, seenNow := v.diagnostic.First(e.Name)
	hidden := v.stale[e.Name] != "" || v.diagnostic.Blind[e.Name] != ""
	return s.missed > 0 && s.seen == 0 && !seenNow && !hidden
}

// mayRightlyBeSilent reports whether other files that moved are no hint of a mistake.
func (v *Survey) mayRightlyBeSilent(e Evidence) bool {
	nothingToFinish := e.Name == probes.Done && v.sightings[probes.Start].missed > 0
	neverBeganToStop := e.Name == probes.Sentinel && (v.killed != nil || v.NeverHandled() || v.crashed)
	return nothingToFinish || neverBeganToStop || e.Traits().Removal
}

// touches sorts the files that the target changed, as seen from one watched path.
type touches struct {
	itself   bool     // it wrote to the watched path
	namesake string   // the first of the same name in another folder
	others   []string // the rest, less those that are evidence
}

func (v *Survey) touchesAround(pattern, watched string) (found touches) {
	anywhere, err := glob.Parse("/", "**/"+tellingName(pattern))
	here, hereErr := glob.Parse("/", watched)
	if err != nil || hereErr != nil {
		return touches{}
	}
	for _, touch := range v.activity().Touches {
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
		case touch.Action == probes.MadeDir, v.isEvidence(touch.Path):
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

func (v *Survey) isEvidence(file string) bool {
	return slices.ContainsFunc(v.diagnostic.Events, func(e probes.Event) bool { return e.Text == file })
}

func stopFileElsewhere(v *Survey) []scenarios.Diagnosis {
	if v.killed == nil || !v.model.StopsByFile {
		return nil
	}
	stop, _ := v.killed.First(probes.Stopped)
	var lookedFor []string
	for _, touch := range v.activity().Touches {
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
