package judge

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/racewindow/racewindow/probes"
)

// This file judges a source: a file that an undisturbed run opens and then removes or empties, having
// made something in its place, as gzip does. Once the source is gone, its heir must be there.

// kinship is how the heir of a source is known, from the loosest way to the closest.
type kinship int

const (
	noKin     kinship = iota
	anyResult         // it is some file that the run writes
	namesake          // its name begins as the source's does
	sameBytes
)

// heir is what an undisturbed run makes in the place of a source. The zero heir is none.
type heir struct {
	kinship kinship
	path    string
	// isDoubtful is set if nothing shows that it has the data of the source. It may only tell what was cleared away.
	isDoubtful bool
}

func isResult(file probes.FileState) bool { return file.End.Size > 0 && file.End != file.Launch }

func kinshipOf(source, result probes.FileState) kinship {
	name := path.Base(source.Path)
	rest, sharesStem := strings.CutPrefix(path.Base(result.Path), strings.TrimSuffix(name, path.Ext(name)))
	goesOn := strings.IndexFunc(rest, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) == 0
	switch {
	case !isResult(result):
		return noKin
	case result.End == source.Launch:
		return sameBytes
	case sharesStem && !goesOn && (source.Scratch || !result.Scratch):
		return namesake
	case source.Scratch || result.Scratch:
		return noKin
	}
	return anyResult
}

// heirOf looks among the files of an undisturbed trial.
func heirOf(source probes.FileState, all []probes.FileState) (closest heir) {
	if !source.Opened || source.Launch.Size == 0 || source.End.Size > 0 {
		return heir{}
	}
	for _, result := range all {
		if kinship := kinshipOf(source, result); kinship > closest.kinship {
			closest = heir{kinship, result.Path, kinship == anyResult && source.Traceless}
		}
	}
	if closest.isDoubtful && source.Chosen { // it was read only to see whether it is still wanted
		return heir{}
	}
	return closest
}

func (h *History) ruleOnSource(source probes.FileState, undisturbed *reference) Ruling {
	wanted := undisturbed.heir
	// A result that stands for several sources may rightly hold only those that are gone so far.
	mayBePart := wanted.kinship == anyResult && h.known.sources() > 1
	standsIn := func(result probes.FileState) bool {
		kinship := kinshipOf(source, result)
		return kinship == sameBytes || kinship >= wanted.kinship && (mayBePart || !h.known.file(result.Path).showsUnfinished(result))
	}
	if source.End.Size > 0 || h.Files.Omitted > 0 || slices.ContainsFunc(h.Files.Changed, standsIn) {
		return Ruling{Outcome: Kept}
	}
	state := "not there"
	if h.known.file(wanted.path).wasThere {
		state = "still as at the launch"
	}
	if i := slices.IndexFunc(h.Files.Changed, func(f probes.FileState) bool { return f.Path == wanted.path }); i >= 0 {
		state = "unfinished, at " + sizeOf(h.Files.Changed[i].End)
	}
	if wanted.isDoubtful {
		return h.cannotTell(fmt.Sprintf("%s was gone while %s was %s, and nothing shows whether that is made of its data", source.Path, wanted.path, state))
	}
	ruling := Broken.Because(fmt.Sprintf("%s was lost: %s, which an undisturbed run makes in its place, was %s",
		source.Path, wanted.path, state)).About(Gist(source.Path))
	ruling.Files = []string{wanted.path}
	if source.Change != nil {
		ruling.Remarks = []string{lostBy + callOf(*source.Change) + "."}
	}
	ruling.Remarks = append(ruling.Remarks, CurePrefix+"remove the source only once what takes its place is complete and closed, and from then on let no handler remove that.")
	return ruling
}
