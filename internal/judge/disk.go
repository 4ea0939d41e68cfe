package judge

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file says what a power cut or a full disk had to do with a violation.

// NewFilesIntact rules on the files that the target has itself declared whole, and that no
// undisturbed run need have shown: by renaming one into place or, on a full disk, by ending well.
// Of a service, only documents and what takes the place of older data count, as it may know to do without any other.
func (h *History) NewFilesIntact() Ruling {
	exit, claimsSuccess := h.Main().Exit, h.claimsSuccess()
	for _, loss := range h.Disk.Losses {
		var how string
		switch {
		case loss.Folder != "", loss.Scratch, loss.Removed, loss.Format == probes.SQLite:
			continue
		case loss.Published && (h.Model.Finishes || loss.Format != "" || loss.Displaces):
			how = "though it had been put in its place"
		case claimsSuccess:
			how = "though the target ended with " + exit.String()
		case h.isTornInPlace(loss):
			how = "as it was being written in place"
		case loss.Reread && !h.Model.Finishes:
			how = "as it was being written in place, and the next start reads it"
		default:
			continue
		}
		state := "unfinished"
		if loss.Size == 0 {
			state = "empty"
		}
		ruling := Broken.Because(fmt.Sprintf("%s was left %s, %s", loss.Path, state, how)).About(Gist(loss.Path))
		ruling.Files, ruling.Remarks = []string{loss.Path}, []string{unaskedFile}
		return ruling
	}
	for _, name := range slices.Sorted(maps.Keys(h.known.files)) {
		result := h.known.files[name]
		isDue := claimsSuccess && h.Disk.Used && result.finished > 1 && result.changes && !result.scratch && result.format != probes.SQLite
		if isDue && !slices.ContainsFunc(cmp.Or(h.Files, &probes.Files{}).Changed, func(f probes.FileState) bool { return f.Path == name && f.End.Exists() }) {
			ruling := Broken.Because(fmt.Sprintf("%s was not written, though the target ended with %v", name, exit)).About(Gist(name))
			return ruling.Remarking(unaskedFile)
		}
	}
	if !h.Disk.Used {
		return NotApplicable.Because("no file was written")
	}
	return Ruling{Outcome: Kept}
}

// claimsSuccess reports whether a tool has ended well on a full disk.
func (h *History) claimsSuccess() bool {
	exit := h.Main().Exit
	return h.Model.Disk == probes.FullDisk && h.Model.Finishes && exit != nil && h.Model.EndsWell(*exit)
}

// isTornInPlace reports whether a file of a tool has lost some of its old data, and lacks some of the new. One that is
// committed in place has a copy of what it overwrites, unless that is all of it.
func (h *History) isTornInPlace(loss probes.Loss) bool {
	undisturbed := h.known.file(loss.Path)
	isShort := loss.InPlace && h.Disk.State == probes.DataCut && loss.Size < loss.Meant
	return h.Model.checks(undisturbed) && (loss.Overwritten && h.Model.Finishes || isShort && !undisturbed.commitsInPlace)
}

// blameDisk adds to a violation the loss that is likeliest to have caused it.
func (h *History) blameDisk(r Ruling) Ruling {
	if r.Outcome != Broken || h.Disk == nil {
		return r
	}
	losses := slices.DeleteFunc(slices.Clone(h.Disk.Losses), func(loss probes.Loss) bool {
		isIt := func(file string) bool { return loss.Path == file || strings.HasPrefix(loss.Path, file+"-") } // or its journal
		return r.Files != nil && !slices.ContainsFunc(r.Files, isIt)
	})
	if len(losses) == 0 {
		if h.Model.Disk == probes.PowerCut && !h.Disk.HasLosses() {
			return r.Remarking("This takes no lost write: KILL alone can do it.")
		}
		return r
	}
	named := slices.IndexFunc(losses, func(loss probes.Loss) bool { return h.isNamed(loss, r) })
	if named > 0 && r.Files == nil {
		losses[0], losses[named] = losses[named], losses[0]
	}
	loss := losses[0]
	var remarks []string
	var cure string
	if h.Model.Disk == probes.PowerCut {
		remarks, cure = []string{h.whatWasLeft(losses), whoLeavesIt(loss, h.Disk.State)}, missingSync(loss, r)
	} else {
		remarks, cure = h.failedWrite(loss, r.Files != nil)
	}
	isOther := func(other probes.Loss) bool {
		return other.Path != loss.Path && !other.Scratch && other.By.Kind != probes.Made
	}
	if r.Files == nil && named < 0 && slices.ContainsFunc(losses, isOther) {
		remarks = append(remarks, "Another of those files may be the one that matters.")
	}
	blame := func(r Ruling) Ruling {
		r.Remarks = slices.DeleteFunc(slices.Clone(r.Remarks), func(remark string) bool {
			return slices.ContainsFunc([]string{CurePrefix, sizeIs, startIs, tornBy, lostBy, replacedBy}, func(prefix string) bool { return strings.HasPrefix(remark, prefix) })
		})
		r.Remarks = slices.Concat(remarks, r.Remarks, []string{CurePrefix + cure})
		r.At = loss.By.At
		if before := loss.Before; before != nil && before.At.Line > 0 && h.Model.Disk == probes.PowerCut {
			r.At = before.At
		}
		return r
	}
	r = blame(r)
	r.parts = slices.Clone(r.parts)
	for i, part := range r.parts {
		r.parts[i] = blame(part)
	}
	return r
}

// isNamed reports whether a file has a part in a violation's reason, in what was read to find that, or in the
// last words of a second life.
func (h *History) isNamed(loss probes.Loss, r Ruling) bool {
	const lastLines = 5
	text := r.Reason + " " + cmp.Or(h.Check, &probes.Check{}).Command + " " + cmp.Or(h.Work, &probes.Work{}).Kept.From
	for _, life := range h.Lives(secondLife) {
		for _, line := range life.Output[max(0, len(life.Output)-lastLines):] {
			text += " " + line.Text
		}
	}
	isInName := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-", r) }
	return slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return !isInName(r) }), path.Base(loss.Path))
}

func (h *History) whatWasLeft(losses []probes.Loss) string {
	var left []string
	for _, loss := range losses {
		switch {
		case loss.Folder != "":
			left = append(left, "`"+loss.By.Call+"` undone")
		case loss.Size < loss.Meant:
			left = append(left, fmt.Sprintf("%s with %d of its %s", loss.Path, loss.Size, words.Count(int(loss.Meant), "byte")))
		default:
			left = append(left, loss.Path+" without some of what had been written to it")
		}
	}
	unsynced := losses[0].Path
	if losses[0].Folder != "" {
		unsynced = folderOf(losses[0])
	}
	return fmt.Sprintf("The cut left %s. Nothing had synced %s since %s.", words.Some(left), unsynced, callOf(losses[0].By))
}

func folderOf(loss probes.Loss) string {
	if loss.Folder == "." {
		return "the folder of " + path.Base(loss.Path)
	}
	return "the folder " + loss.Folder
}

// whoLeavesIt goes by how those two are mounted by default.
func whoLeavesIt(loss probes.Loss, state probes.DiskState) string {
	switch {
	case loss.Overtaken:
		return "ext4 and XFS would have kept that, but only because the later sync of another file commits their whole journal; nothing promises it."
	case loss.Replaced:
		return "XFS can leave this; ext4 does not, as it flushes a file that is renamed over another."
	case state == probes.DataCut && loss.Size%probes.PageSize != 0 && loss.Size < loss.Meant:
		return "ext4 and XFS can both leave this, once a write crosses the end of a 4 KiB page."
	default:
		return "ext4 and XFS can both leave this."
	}
}

const (
	replaceWhole = "write a new file in the same folder, fsync it, and rename it over the old one."
	keepJournal  = "keep SQLite's journal on disk (journal_mode DELETE or WAL), and never copy over or remove its files."
)

func missingSync(loss probes.Loss, r Ruling) string {
	isTorn, isOfIDs := r.Files != nil, r.Histories != nil
	const acknowledged = "before the work is acknowledged or relied on"
	switch {
	case loss.Format == probes.SQLite && loss.Folder != "":
		return "set PRAGMA synchronous to EXTRA, which syncs the folder once the journal is removed; or use journal_mode WAL with FULL."
	case loss.Format == probes.SQLite:
		return "set PRAGMA synchronous to FULL."
	case loss.Folder != "":
		return fmt.Sprintf("call fsync on %s after %s, %s.", folderOf(loss), callOf(loss.By), acknowledged)
	case (loss.InPlace || loss.Emptied) && isTorn:
		return "no sync can make a write in place safe: " + replaceWhole
	case loss.Published && loss.WasSynced:
		return fmt.Sprintf("flush the buffer of %s first, and sync it last, before %s: it was written again after its fsync.", firstName(loss), callOf(*loss.Before))
	case loss.Before != nil:
		return fmt.Sprintf("call fsync on %s before %s.", firstName(loss), callOf(*loss.Before))
	case isTorn:
		return replaceWhole
	}
	sync := fmt.Sprintf("call fsync on %s after %s, %s.", loss.Path, callOf(loss.By), acknowledged)
	if isOfIDs {
		return sync
	}
	allow := fmt.Sprintf("have whatever reads %s allow for an end that is missing, or make the file under another name, sync it and rename it.", loss.Path)
	if loss.WasSynced {
		return allow
	}
	return strings.TrimSuffix(sync, ".") + ", if it has none. A cut can also come before that sync, so " + allow
}

// firstName returns that under which the file was written.
func firstName(loss probes.Loss) string {
	_, name, _ := strings.Cut(loss.By.Call, " ")
	if strings.HasSuffix(name, " (deleted)") { // it had none
		return "the new file"
	}
	return name
}

func (h *History) failedWrite(loss probes.Loss, isTorn bool) (remarks []string, cure string) {
	failure := "There was no room for " + callOf(loss.By)
	if h.Disk.State == probes.WriteCut {
		failure = "There was room for only a part of " + callOf(loss.By)
	}
	const check = "check the result of that write, and of the flush and the close that may be making it; "
	switch {
	case isTorn && loss.Format == probes.SQLite:
		return []string{failure + "."}, keepJournal
	case loss.Published:
		return []string{fmt.Sprintf("%s. That was ignored: the target went on to put the file in its place.", failure)}, check + "if one fails, remove the new file, and keep the old."
	case h.claimsSuccess():
		return []string{fmt.Sprintf("%s. That was ignored: the target ended with %v.", failure, h.Main().Exit)}, check + "if one fails, keep what there was, and end with an error."
	case isTorn && loss.Before != nil:
		return []string{fmt.Sprintf("%s. That was ignored: the target went on to %s.", failure, callOf(*loss.Before))}, check + "if one fails, keep what there was."
	case isTorn:
		return []string{failure + ", and what the file had held was gone by then."}, replaceWhole + " If a write fails, keep the old."
	case h.Model.Finishes && h.Work == nil:
		return []string{failure + "."}, "when a write fails, remove what is unfinished and put back what was moved; or have the next run allow for both."
	}
	return []string{failure + "."}, check + "if one fails, acknowledge nothing. At the start, allow for a last write that is missing or cut short."
}
