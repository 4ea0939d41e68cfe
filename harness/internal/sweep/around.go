package sweep

import "github.com/racewindow/racewindow/probes"

// Around returns an aim like the given one at each line that a profile saw its process run:
// first those of its own file, and then the program's other own lines.
func Around(like probes.Aim, steps []probes.Step) []probes.Aim {
	var inFile, others []probes.Aim
	for _, step := range steps {
		if !step.IsLine() || step.Process != like.Process {
			continue
		}
		aim := like
		aim.Call = step.Call
		aim.Anchor = step.Anchor
		aim.Wait = waitFor(step)
		if step.Site.File == like.Site.File {
			inFile = append(inFile, aim)
		} else if step.Origin == probes.Own {
			others = append(others, aim)
		}
	}
	return append(inFile, others...)
}
