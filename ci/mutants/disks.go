package main

const diskDir = "probes/internal/trace/disk/"

var diskMutants = []mutant{
	{"fsync-counts", diskDir + "data.go", "n != nil && e.cutsPower() {\n\t\te.sync(n, 0", "n == nil && false {\n\t\te.sync(n, 0", "harness", "program that syncs.*fdatasync"},
	{"o-sync-counts", diskDir + "data.go", "f.flags&unix.O_DSYNC == 0 &&", "true &&", "harness", "program that syncs.*O_SYNC"},
	{"sync-keeps-name", diskDir + "data.go", "defer d.commit(n.changed)", "", "harness", "program that syncs.*new folder"},
	{"pages-come-back", diskDir + "data.go", "\te.save(n, from, to)\n\treturn u", "\treturn u", "harness", "does not sync a write in place"},
	{"removed-come-back", diskDir + "cut.go", "err == nil && c.taken != nil && !c.swapped", "false", "harness", "does not sync gzip"},
	{"other-states", "harness/points.go", "range cmp.Or(trial.Disk, &probes.Disk{}).Others", "range (&probes.Disk{}).Others", "harness", "keep a later file"},
	{"published-files", "internal/judge/disk.go", "case loss.Published && (", "case false && (", "harness", "renamed to a new name"},
	{"unfollowed", diskDir + "calls.go", `e.giveUp("the target uses the kernel's asynchronous I/O (io_submit)")`, "", "harness", "cannot be followed"},
	{"last-write-of-run", "internal/plan/disk.go", "lastNeeds[n-1-params.Index/4%n]", "1", "harness", "fills at the last write"},
	{"last-turn", "probes/internal/trace/profile.go", "delete(p.lastTurns, kind); isUnlisted", "delete(p.lastTurns, kind); false", "harness", "close that is not checked"},
	{"logs-are-emptied", diskDir + "past.go", " && !d.pasts[n.inode].isLog()", "", "harness", "log that is begun anew"},
	{"written-first", "probes/internal/run/files/opens.go", "watchOpens(names, reads|writes)", "watchOpens(names, reads|writes&0)", "harness", "if it is written first"},
	{"short-write", diskDir + "full.go", "isFirst && cut > 0 &&", "isFirst && cut < 0 &&", "harness", "short write"},
}
