package summary

import "slices"

// SweepMap is what became of the points of a sweep.
type SweepMap struct {
	Text     []string `json:"text,omitempty"` // all of it, in brief
	Calls    []MapRow `json:"map"`
	Files    []File   `json:"files"`    // the most telling first
	Unplaced string   `json:"unplaced"` // tells of the points that are in none of the files
}

// MapRow is the swept calls of one process.
type MapRow struct {
	Label  string   `json:"label"`
	Marks  string   `json:"marks"`
	Points []string `json:"points"`
}

// File is a source file in which points were swept.
type File struct {
	Name       string   `json:"name"`
	Dependency bool     `json:"dependency"`
	Tally      string   `json:"tally"`
	Violated   bool     `json:"violated"`
	Blamed     string   `json:"blamed"` // those lines, in words, unless it is no narrow race
	Marks      []Mark   `json:"marks"`  // in the order of their lines
	Text       []string `json:"text"`   // all its lines, or none
	Lacks      string   `json:"lacks"`  // why there are none
}

// Mark is what became of the points of one line.
type Mark struct {
	Line   int    `json:"line"`
	Result string `json:"result"`
	Points string `json:"points"` // their tally
	Row    *int   `json:"row"`    // of the worst trial there, if there was any
}

// WithinRoom returns the files with the text of only as many as fit in so many bytes.
func WithinRoom(files []File, room int) []File {
	files = slices.Clone(files)
	for i, file := range files {
		size := len(file.Text)
		for _, line := range file.Text {
			size += len(line)
		}
		if size <= room {
			room -= size
		} else {
			files[i].Text, files[i].Lacks = nil, "Its source did not fit in this page; it is in sources.jsonl."
		}
	}
	return files
}
