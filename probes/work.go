package probes

import "time"

// The events of a restart and of the work that must survive it. Each is named as its key is.
const (
	Until    Name = "restart.until"
	Accepted Name = "work.accepted"
	Kept     Name = "work.kept"
)

// Work sets the ids that were accepted against those that were kept. Its counts are exact,
// however few ids are listed.
type Work struct {
	Accepted IDs `json:"accepted"`
	Kept     IDs `json:"kept"`

	Lost    int `json:"lost"`    // accepted, and not kept
	Doubled int `json:"doubled"` // kept more than once
	// Rewritten counts further ids whose one marker was written again within a life. That may
	// be a second time, or the same one.
	Rewritten int `json:"rewritten,omitempty"`
	// Stranger is one of the kept ids, if none of them had been accepted.
	Stranger string `json:"stranger,omitempty"`
	// Unlike is set if those then look like the accepted ones, written in another way.
	Unlike bool `json:"unlike,omitempty"`
	// These count the accepted ids that were kept before the launch, and not again. The settled had
	// been accepted by then too, and the seeded had not.
	Settled int `json:"settled,omitempty"`
	Seeded  int `json:"seeded,omitempty"`
	// Items is the first few that were lost, and the first few that were doubled.
	Items []Item `json:"items,omitempty"`
}

// IDs is one side of that account.
type IDs struct {
	From    string `json:"from,omitempty"` // where they were read; empty if the scenario has none
	Count   int    `json:"count"`          // of different ones
	Problem string `json:"problem,omitempty"`
}

// Item is one id that was lost or doubled.
type Item struct {
	ID      string `json:"id"`
	Kept    int    `json:"kept"` // how often
	History []Note `json:"history"`
}

// Note is one thing that was seen of an id.
type Note struct {
	At   *time.Duration `json:"at_ns,omitempty"` // nil for what was read before or after the lives
	Life int            `json:"life,omitempty"`
	Text string         `json:"text"`
}
