package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file says whether a file that a stop left is whole. It goes by the file as it was at the
// launch, by its format, and by what the undisturbed trials made of it.

// Intact rules on all files that the trial looked at.
func (h *History) Intact() Ruling {
	rulings := []Ruling{{Outcome: Kept}}
	var others []string
	for _, file := range h.Files.Changed {
		ruling := h.ruleOnFile(file)
		rulings = append(rulings, ruling)
		if ruling.Outcome == Broken {
			others = append(others, file.Path)
		}
	}
	switch {
	case h.Files.Problem != "":
		rulings = append(rulings, Unknown.Because(h.Files.Problem))
	case len(h.Files.Patterns) == 0 && !slices.ContainsFunc(slices.Collect(maps.Values(h.known.files)), h.Model.checks):
		return NotApplicable.Because("no undisturbed run was seen to replace a file that can be checked")
	case h.Files.Looked == 0:
		return Idle.Because("no file matched " + words.Some(h.Files.Unmatched))
	}
	ruling := Gravest(rulings)
	for _, path := range others {
		ruling.Aliases = append(ruling.Aliases, Gist(path))
	}
	if len(others) > 1 {
		ruling.Remarks = append(ruling.Remarks, "Also not whole: "+words.Some(others[1:])+".")
	}
	return ruling
}

func (h *History) ruleOnFile(file probes.FileState) (ruling Ruling) {
	switch undisturbed := h.known.file(file.Path); {
	case file.Found && !h.Model.checks(undisturbed):
		return Ruling{Outcome: Kept}
	case !file.Found || !h.Model.goesByFinish():
		return h.ruleOnNamed(file, undisturbed)
	case undisturbed.isReplaced():
		ruling = h.ruleOnReplaced(file, undisturbed)
	default:
		ruling = h.ruleOnSource(file, undisturbed)
	}
	if ruling.Outcome == Broken && !h.Model.AsksReplaced {
		ruling.Remarks = append(ruling.Remarks, unaskedFile)
	}
	return ruling
}

const unaskedFile = "If that file can be done without, list those that matter under expect.intact, or set that to []."

// DocumentsIntact rules on the documents that a service has written, by their format alone.
func (h *History) DocumentsIntact() Ruling {
	life := h.LifeOf("")
	switch {
	case h.Files == nil || len(h.Files.Patterns) > 0:
		return NotApplicable.Because("the target wrote no document that it had at the launch")
	case life.AtKill != nil, life.OrphanCount > 0 && !life.CutsOff():
		return NotApplicable.Because("racewindow had to kill a process, which may have been writing")
	}
	for _, file := range h.Files.Changed {
		ruling := ruleOnFormat(file, &reference{}, false)
		if file.End.Size == 0 {
			ruling = tornFile(file, &reference{}, "was left empty")
		}
		if ruling.Outcome == Broken && !file.Grown && file.Problem == "" { // a log of records is appended to
			ruling.Remarks = append(ruling.Remarks, unaskedFile)
			return ruling
		}
	}
	return Ruling{Outcome: Kept}
}

// wasRenamed reports whether a file came into its place in one step.
func wasRenamed(file probes.FileState, undisturbed *reference) bool {
	return lastChange(file, undisturbed) == probes.RenamedOver
}

// lastChange goes by the undisturbed runs, in a trial that was not traced.
func lastChange(file probes.FileState, undisturbed *reference) probes.ChangeKind {
	return cmp.Or(file.Change, undisturbed.change, &probes.Change{}).Kind
}

// ruleOnReplaced rules on a file that nobody has named. It may hold the target's progress so far, so
// to differ from the result is not enough to be torn.
func (h *History) ruleOnReplaced(file probes.FileState, undisturbed *reference) Ruling {
	whole := Ruling{Outcome: Kept}
	parses := file.Format != "" && !undisturbed.unparsed
	switch {
	case file.Problem != "" && !file.End.Exists(): // it could not be read
		return whole
	case !file.End.Exists():
		return tornFile(file, undisturbed, "was gone")
	case file.End.Size == 0 && file.Launch.Size > 0:
		return tornFile(file, undisturbed, "was left empty")
	case file.Problem != "", undisturbed.passedThrough(file.End), file.Grown && undisturbed.appends && !parses:
		return whole
	case file.Format == probes.SQLite, parses && file.Fault != "":
		return ruleOnFormat(file, undisturbed, false)
	case undisturbed.commitsInPlace && undisturbed.isExact():
		return h.cannotTell(file.Path + " was left between two of the commits that the target makes in it, and only the target can tell whether it is whole")
	case wasRenamed(file, undisturbed) && (parses || !undisturbed.isExact()):
		return whole
	case parses, undisturbed.showsCut(file):
		return ruleOnFormat(file, undisturbed, undisturbed.showsCut(file))
	case !undisturbed.isExact(), wasRenamed(file, undisturbed), file.Alike && lastChange(file, undisturbed) == probes.Truncated:
		return whole
	}
	return tornFile(file, undisturbed, likeNeither)
}

// cannotTell is for what looks like harm, and may be the target's design. A scenario that reads the state back decides that.
func (h *History) cannotTell(why string) Ruling {
	if h.Model.ReadsBack {
		return Ruling{Outcome: Kept}
	}
	return Suspect.Because(why + "; judge it by expect.check, or set expect.intact to []")
}

const likeNeither = "was neither as at the launch nor as an undisturbed run leaves it"

// ruleOnNamed also rules on the files that several programs replace.
func (h *History) ruleOnNamed(file probes.FileState, undisturbed *reference) Ruling {
	whole := Ruling{Outcome: Kept}
	torn := func(how string) Ruling { return tornFile(file, undisturbed, how) }
	isCut := file.Cut && undisturbed.isExact() && !undisturbed.passedThrough(file.End)
	switch {
	case file.Problem != "":
		return Unknown.Because(fmt.Sprintf("%s could not be checked: %s", file.Path, file.Problem))
	case !file.End.Exists() && undisturbed.removes:
		return whole
	case !file.End.Exists():
		return torn("was gone")
	case file.End.Size == 0 && file.Launch.Size == 0 && cmp.Or(file.Format, undisturbed.format) == probes.SQLite:
		return whole // that is how a new database begins
	case file.End.Size == 0 && (!undisturbed.isExact() || undisturbed.last.Size > 0):
		return torn("was left empty")
	case file.Declared, file.Format == probes.SQLite: // whose bytes tell nothing
		return ruleOnFormat(file, undisturbed, isCut)
	case undisturbed.passedThrough(file.End), file.Found && file.Grown && undisturbed.appends:
		return whole
	}
	guessed := file.Format != "" && !undisturbed.unparsed
	switch {
	case guessed && file.Fault != "", isCut:
		return ruleOnFormat(file, undisturbed, isCut)
	case guessed && (!undisturbed.isExact() || wasRenamed(file, undisturbed) && !h.Model.Format1):
		return whole
	case guessed && file.Found:
		return Suspect.Because(fmt.Sprintf("%s parses, but was neither as at the launch nor as an undisturbed "+
			"run leaves it; if any that parses will do, set expect.intact to {file: %[1]s, as: %s}", file.Path, file.Format))
	case file.Found && wasRenamed(file, undisturbed):
		return Suspect.Because(fmt.Sprintf("%s was replaced in one step, by what was neither as at the launch nor "+
			"as an undisturbed run leaves it; if that is its progress so far, judge it by expect.check", file.Path))
	case undisturbed.isExact():
		return torn(likeNeither)
	}
	return Suspect.Because(fmt.Sprintf("%s was not as at the launch, and no undisturbed run shows what it "+
		"should be; give its format under as, or judge it by expect.check", file.Path))
}

func ruleOnFormat(file probes.FileState, undisturbed *reference, isCut bool) Ruling {
	switch {
	case file.Fault != "" && (file.Declared || !undisturbed.unparsed):
		return tornFile(file, undisturbed, fmt.Sprintf("was not valid %s (%s)", file.Format, file.Fault))
	case isCut && file.Holed:
		return tornFile(file, undisturbed, "had holes, where an undisturbed run writes to it")
	case isCut:
		return tornFile(file, undisturbed, "had only the beginning of what an undisturbed run leaves")
	}
	return Ruling{Outcome: Kept}
}

// These begin the remarks on a torn file.
const (
	sizeIs     = "Size: "
	startIs    = "Start: "
	tornBy     = "Torn by: "
	lostBy     = "Lost by: "
	replacedBy = "An undisturbed run replaces it by: "
)

func tornFile(file probes.FileState, undisturbed *reference, how string) Ruling {
	ruling := Broken.Because(file.Path + " " + how).About(Gist(file.Path))
	ruling.Files = []string{file.Path}
	sizes := fmt.Sprintf(sizeIs+"%s; at the launch, %s", sizeOf(file.End), sizeOf(file.Launch))
	if undisturbed.isExact() {
		sizes += "; undisturbed, " + sizeOf(undisturbed.last)
	}
	ruling.Remarks = []string{sizes + "."}
	if file.Start != "" {
		ruling.Remarks = append(ruling.Remarks, startIs+file.Start)
	}
	change := file.Change
	if change != nil {
		writes := ""
		if change.Kind == probes.Opened { // which changes nothing by itself
			writes = "writes in place, after "
		}
		ruling.Remarks = append(ruling.Remarks, tornBy+writes+callOf(*change)+".")
	} else if change = undisturbed.change; change != nil {
		ruling.Remarks = append(ruling.Remarks, replacedBy+callOf(*change)+".")
	}
	ruling.Remarks = append(ruling.Remarks, CurePrefix+cure(file, change))
	ruling.At = cmp.Or(change, &probes.Change{}).At
	return ruling
}

func sizeOf(content probes.Content) string {
	if !content.Exists() {
		return "no file"
	}
	return words.Count(int(content.Size), "byte")
}

func callOf(change probes.Change) string {
	if change.At.Line == 0 {
		return "`" + change.Call + "`"
	}
	return fmt.Sprintf("`%s`, at %v", change.Call, change.At)
}

func cure(file probes.FileState, change *probes.Change) string {
	kind := cmp.Or(change, &probes.Change{}).Kind
	switch {
	case file.Format == probes.SQLite && file.End.Size > 0:
		return keepJournal
	case kind == probes.Unlinked, kind == probes.RenamedAway, kind == probes.RenamedOver && !file.End.Exists():
		return "rename the new file straight over the old one, which replaces it in one step; keep a backup by link or copy."
	case kind == probes.RenamedOver:
		return "rename the new file into place only once it is complete and closed, and not on the way out of an interrupted run."
	default:
		return replaceWhole
	}
}
