package probes

import "slices"

// DiskFault is a stopper that acts on the disk.
type DiskFault string

// The faults of a disk.
const (
	PowerCut DiskFault = "power-cut"
	FullDisk DiskFault = "full-disk"
)

// PageSize is the unit in which data reaches a disk.
const PageSize = 4096

// DiskState is one of the ways in which such a fault can turn out.
type DiskState string

// What a power cut leaves of all that was not synced.
const (
	DataLost  DiskState = "data-lost"  // the changes to folders and sizes, and none of the data
	AllUndone DiskState = "all-undone" // nothing
	DataCut   DiskState = "data-cut"   // those changes, and the first part of the data of each file
	LastKept  DiskState = "last-kept"  // those changes, and the data of the file that was written last
	AllKept   DiskState = "all-kept"   // all, as KILL does
)

// What becomes of the first write that finds the disk full. All later ones are refused.
const (
	WriteRefused DiskState = "write-refused"
	WriteCut     DiskState = "write-cut" // it writes a part, and returns that count
)

// States returns those of the fault, the likeliest first.
func (f DiskFault) States() []DiskState {
	if f == FullDisk {
		return []DiskState{WriteRefused, WriteCut}
	}
	return []DiskState{DataLost, AllUndone, DataCut, LastKept, AllKept}
}

// Rank returns its place among those.
func (s DiskState) Rank() int {
	return max(slices.Index(PowerCut.States(), s), slices.Index(FullDisk.States(), s))
}

// OwnEnd is the point of a power cut that comes when the target has ended: by itself or, if it is a
// service, of a plain stop.
var OwnEnd = Point{Phase: Shutdown, Call: Call{Name: "end", N: 1}, Edge: Exit}

// Disk is what a fault of the disk did in one trial.
type Disk struct {
	// State is the one that was asked for, or a plainer one that came to the same.
	State DiskState `json:"state"`
	// Others is the further states that are tried, as far as they would have differed.
	Others []DiskState `json:"others,omitempty"`
	// LeftOut counts the mixtures of those, up to [MostStates].
	LeftOut int `json:"left_out,omitempty"`
	// Used is set if a file was changed before a power cut, or if a call found the disk full.
	Used bool `json:"used,omitempty"`
	// LastNeeds is set in a profile. Of the calls that needed room, it has the number of each file's last.
	LastNeeds []int `json:"last_needs,omitempty"`
	// Losses is the first few, the most telling first.
	Losses []Loss `json:"losses,omitempty"`
	// Unfollowed says why it is not known what the programs wrote.
	Unfollowed string `json:"unfollowed,omitempty"`
}

// MostStates is how far they are counted.
const MostStates = 1_000_000

// HasLosses is false of a nil Disk.
func (d *Disk) HasLosses() bool { return d != nil && len(d.Losses) > 0 }

// Loss is data that did not reach a file, or a change to a folder that was undone.
type Loss struct {
	Path string `json:"path"` // from the target's folder, if it lies there
	// By is that change, the first write since the file's last sync, or the first write that failed.
	By Change `json:"by"`
	// Folder is set for a change to one.
	Folder string `json:"folder,omitempty"`
	// Overtaken is set if another file was synced after that change, in a way that makes ext4 and XFS commit it too.
	Overtaken bool `json:"overtaken,omitempty"`

	// The file has Size bytes, where the program had written, or tried to write, up to Meant.
	Size  int64 `json:"size,omitempty"`
	Meant int64 `json:"meant,omitempty"`
	// Before is the first call that took the data to be safe: it renamed the file, or removed an older one.
	Before *Change `json:"before,omitempty"`
	// Published is set if the file was new, and was then put into its place: renamed or linked there, or named by a
	// link or a file that was. Displaces is set if what that place had held before was safe. Replaced is set if
	// it was renamed over another, and has not been written since.
	Published bool `json:"published,omitempty"`
	Displaces bool `json:"displaces,omitempty"`
	Replaced  bool `json:"replaced,omitempty"`
	// WasSynced is set if the program had synced the file before that write.
	WasSynced bool `json:"was_synced,omitempty"`
	// Removed is set if the program removed the file that it had failed to write.
	Removed bool `json:"removed,omitempty"`
	// InPlace is set if bytes that were safe have been overwritten or truncated away.
	InPlace bool `json:"in_place,omitempty"`
	// Overwritten is set if all of them were being overwritten, and a part of that has reached the disk.
	Overwritten bool `json:"overwritten,omitempty"`
	// Emptied is set if the program had truncated the file to write it anew, and does not append to it.
	// Reread is set if the first that its second life did with such a file was to read it.
	Emptied bool `json:"emptied,omitempty"`
	Reread  bool `json:"reread,omitempty"`
	// Scratch and Format are as in a [FileState].
	Scratch bool       `json:"scratch,omitempty"`
	Format  FileFormat `json:"format,omitempty"`
}
