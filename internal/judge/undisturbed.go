package judge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// This file takes in the trials in which the target was left alone.

// known is what a survey has found out, and no single trial shows.
type known struct {
	buffered []probes.Name         // the evidence whose lines have no true time
	files    map[string]*reference // by their paths
	answers  Answers               // that the clients had
	// ownEnding is the status with which the target ends when it has done its job.
	ownEnding probes.Status
	// control is what a second life is set against: that of a target which had finished, or the
	// first of a service that ended when left alone.
	control *probes.Life
	// ownFailure is the status with which a service has failed when nobody stopped it.
	ownFailure *probes.Status
	// usualFaults has the gist of each exception that has come with no stop.
	usualFaults map[string]bool
	periods     map[pairOfPrograms]time.Duration // of the uses that go on with no stop and no load
	addsInStop  map[pairOfPrograms]bool          // the user's stop sends more than those
}

// file returns the zero reference for a file that no undisturbed trial listed.
func (k known) file(path string) *reference { return cmp.Or(k.files[path], &reference{}) }

func (k known) sources() (count int) {
	for _, file := range k.files {
		if file.heir.kinship != noKin {
			count++
		}
	}
	return count
}

// goesByFinish reports whether a file that no pattern names is judged by the runs in which the
// target finished, whether or not those agree on it.
func (m Model) goesByFinish() bool { return m.Finishes && !m.Format1 }

// checks reports whether such a file is judged at all.
func (m Model) checks(file *reference) bool {
	if m.goesByFinish() {
		return file.isReplaced() || file.heir.kinship != noKin
	}
	return file.isComparable()
}

// EndsWell reports whether a target that ends so by itself has done its job.
func (m Model) EndsWell(status probes.Status) bool {
	return status == probes.Status{} || slices.Contains(m.OwnEndings, status)
}

// Finished reports whether an undisturbed trial shows a program that does its job, and ends. One
// that leaves processes behind may only have put itself in the background.
func (m Model) Finished(t *probes.Trial) bool {
	return t.Ending == probes.Finished && m.EndsWell(*t.Main().Exit) && (m.Finishes || t.Main().OrphanCount == 0)
}

// Escaped reports whether a target that finishes did so before the stop, or was already on its
// way out: a signal that would have killed it did not.
func (m Model) Escaped(t *probes.Trial) bool {
	main, signal := t.Main(), m.Outline.Lead().Signal
	if main.Exit == nil || !m.EndsWell(*main.Exit) || m.Disk == probes.FullDisk && t.Disk != nil && t.Disk.Used {
		return false
	}
	if p := main.AtSignal; t.Ending == probes.Complete && p != nil {
		return signal != "" && wouldDieOf(p, signal)
	}
	return t.Ending == probes.ExitedEarly
}

func (v *Survey) addUndisturbed(t *probes.Trial) {
	for _, second := range t.Lives(secondLife) {
		v.known.control = second
	}
	if t.Ending == probes.Finished && !v.Model.Finishes && !v.Model.Format1 {
		v.known.control = t.Main()
	}
	finished := v.Model.Finished(t)
	if !finished && t.Ending != probes.Complete {
		v.failedAlone = t
		if exit := t.Main().Exit; exit != nil && !v.Model.EndsWell(*exit) && !v.Model.Finishes && !v.Model.Format1 {
			v.known.ownFailure = exit
		}
		return
	}
	if finished {
		v.known.ownEnding = *t.Main().Exit
	}
	if t.Files == nil {
		return
	}
	// What a plain stop leaves is a measure only for a harsher one.
	isMeasure := finished || v.Model.StopsHarshly && allEndedWell(t)
	for _, file := range t.Files.Changed {
		if v.known.files[file.Path] == nil {
			v.known.files[file.Path] = &reference{}
		}
		v.known.files[file.Path].add(file, finished, isMeasure)
		v.known.files[file.Path].heir = heirOf(file, t.Files.Changed)
	}
}

func allEndedWell(t *probes.Trial) bool {
	for _, life := range t.Lives(firstLife) {
		if life.Exit == nil || *life.Exit != (probes.Status{}) {
			return false
		}
	}
	return true
}

// FailedAlone says how the target failed with nobody stopping it, if it did.
func (v *Survey) FailedAlone() (how string, output []probes.OutputLine) {
	switch t := v.failedAlone; {
	case t == nil:
		return "", nil
	case t.Ending == probes.Unreached:
		return "left alone, the target did not end, though it should", t.Main().Output
	case t.Ending == probes.Finished && v.Model.EndsWell(*t.Main().Exit):
		return "left alone, the target ended and left processes running, as one does that puts itself in the background", t.Main().Output
	case t.Main().Exit != nil:
		return "left alone, the target ended with " + t.Main().Exit.String(), t.Main().Output
	default:
		return "left alone, the target did not get ready", t.Main().Output
	}
}

// FoundFiles returns the files that the target was seen to replace: those that are judged, and those
// in which not every harm could show, as they cannot be parsed and no two runs left them alike.
func (v *Survey) FoundFiles() (checked, unchecked []string) {
	checked = slices.Sorted(slices.Values(v.documents))
	for _, path := range slices.Sorted(maps.Keys(v.known.files)) {
		file := v.known.files[path]
		if !file.found {
			continue
		}
		if v.Model.checks(file) {
			checked = append(checked, path)
		}
		isOpaque := !file.isComparable()
		if v.Model.goesByFinish() {
			isOpaque = file.isReplaced() && (file.problem != "" || isOpaque && file.format == "" && !file.appends)
		}
		if isOpaque {
			unchecked = append(unchecked, path)
		}
	}
	return checked, unchecked
}

// DoubtsReference reports whether one more undisturbed trial is wanted, since a file was taken
// for torn that may only have the time in it.
func (v *Survey) DoubtsReference() bool { return v.Model.Finishes && v.unlikeReference }

// DoubtsQuit reports whether a service is to be left alone, and for how long, since a second life
// that ended by itself may only have done as the first would have.
func (v *Survey) DoubtsQuit() (within time.Duration, wanted bool) {
	return 2*v.latestQuit + time.Second, v.latestQuit > 0 && v.known.control == nil
}

func (v *Survey) noteQuit(h *History, j Judgement) {
	if !j.Recovered && v.Model.Outline.IsLone() {
		for _, life := range h.restarted() {
			if life.Recovery.Outcome == probes.Quit {
				v.latestQuit = max(v.latestQuit, life.Recovery.Watched)
			}
		}
	}
}

func (v *Survey) noteFiles(t *probes.Trial) {
	if t.Files == nil {
		return
	}
	for _, file := range t.Files.Changed {
		if v.Model.ChecksDocuments && !slices.Contains(v.documents, file.Path) {
			v.documents = append(v.documents, file.Path)
		}
		undisturbed := v.known.files[file.Path]
		if undisturbed != nil && undisturbed.isExact() && file.End.Size > 0 && !undisturbed.passedThrough(file.End) {
			v.unlikeReference = true
		}
	}
}
