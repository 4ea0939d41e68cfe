package probes

// FileFormat is a way in which a file can be told to be whole.
type FileFormat string

// The formats.
const (
	JSON   FileFormat = "json"
	YAML   FileFormat = "yaml"
	TOML   FileFormat = "toml"
	XML    FileFormat = "xml"
	Gzip   FileFormat = "gzip"
	SQLite FileFormat = "sqlite"
)

// Files is what the first life left of the files that must stay intact.
type Files struct {
	Patterns  []string `json:"patterns,omitempty"`  // that were looked for, each with its format
	Unmatched []string `json:"unmatched,omitempty"` // those of them that matched no file
	Looked    int      `json:"looked"`              // at so many files
	Touched   int      `json:"touched"`             // so many of them were written to, or replaced
	// Changed is those that are not as they were at the launch. A trial of the purpose
	// [Undisturbed] lists them all.
	Changed []FileState `json:"changed,omitempty"`
	Problem string      `json:"problem,omitempty"` // why some were not looked at
	// Omitted counts the files that no pattern names, and for which there was no room.
	Omitted int `json:"omitted,omitempty"`
}

// FileState is one such file.
type FileState struct {
	Path string `json:"path"` // from the target's folder, if it lies there
	// Found is set if no pattern names it, and an undisturbed run was seen to replace it, to remove
	// it, or to make a file in its folder.
	Found bool `json:"found,omitempty"`
	// Scratch is set if its name is that of a log, a pid file, a lock, a cache or a temporary file.
	Scratch bool `json:"scratch,omitempty"`
	// Opened is set if the life opened it. That is known only in a trial of the purpose [Undisturbed].
	Opened bool `json:"opened,omitempty"`
	// Traceless is set there if it was then removed or emptied, and all that the life wrote is text with few of its
	// words. Chosen is set if the life also opened others of its kind, and left those as they were.
	Traceless bool `json:"traceless,omitempty"`
	Chosen    bool `json:"chosen,omitempty"`

	Launch Content `json:"launch,omitzero"`
	End    Content `json:"end,omitzero"`
	Start  string  `json:"start,omitempty"` // its first bytes at the end, quoted as in Go
	// Grown is set if it still begins with all that it had at the launch.
	Grown bool `json:"grown,omitempty"`
	// Cut is set if it is only the beginning of what an undisturbed run leaves.
	Cut bool `json:"cut,omitempty"`
	// Holed is set if it is that result, or its beginning, but for stretches of zeros that were never written.
	Holed bool `json:"holed,omitempty"`
	// Short is set if it is the beginning but for its numbers, and Alike if it is all of the result but for them.
	Short bool `json:"short,omitempty"`
	Alike bool `json:"alike,omitempty"`

	// Format is the scenario's if Declared is set, and else a guess from its name or content.
	Format   FileFormat `json:"format,omitempty"`
	Declared bool       `json:"declared,omitempty"`
	Fault    string     `json:"fault,omitempty"`   // why it does not parse as that
	Problem  string     `json:"problem,omitempty"` // why it could not be read, or parsed

	// The rest is known only in a traced trial.
	Versions []string `json:"versions,omitempty"` // the sum of each that was renamed into its place, or committed
	// Commits counts the syncs of a file that has no format, and that was only ever overwritten or made longer.
	Commits int     `json:"commits,omitempty"`
	Change  *Change `json:"change,omitempty"`
}

// Content stands for the bytes of a file. The zero Content is a file that is not there.
type Content struct {
	Size int64  `json:"size"`
	Sum  string `json:"sum"`
}

// Exists reports whether there is a file.
func (c Content) Exists() bool { return c.Sum != "" }

// ChangeKind is a way for a file to lose what it held.
type ChangeKind string

// The kinds of change.
const (
	Truncated   ChangeKind = "truncated"
	Opened      ChangeKind = "opened" // for writing, with its content left in place
	Unlinked    ChangeKind = "unlinked"
	RenamedAway ChangeKind = "renamed-away"
	RenamedOver ChangeKind = "renamed-over"
	// Synced changes nothing, and is in no record.
	Synced ChangeKind = "synced"
	// These two are only in a [Loss].
	Written ChangeKind = "written"
	Made    ChangeKind = "made"
)

// Change is the call with which the target began to replace a file.
type Change struct {
	Kind ChangeKind `json:"kind"`
	Call string     `json:"call"`        // as in "openat state.json, O_TRUNC"
	At   Frame      `json:"at,omitzero"` // where the program made it, if that is known
}
