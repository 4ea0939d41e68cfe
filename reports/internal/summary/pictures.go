package summary

import "github.com/racewindow/racewindow/probes"

// Pictures is those of a side with several programs, or with a reload.
type Pictures struct {
	Graph Graph  `json:"graph,omitzero"` // a deploy has none
	Stop  *Stop  `json:"stop"`           // nil if no trial came as far as that
	Trial string `json:"trial"`          // which trial's stop that is, and why
}

// Graph is the declared order beside the uses of all trials. A program is known by its row,
// which is its index in Names and among the lanes of a [Stop].
type Graph struct {
	Names    []string `json:"names"`
	Declared []Edge   `json:"declared,omitempty"` // From stops before To
	Uses     []Use    `json:"uses,omitempty"`
}

// Edge leads from one row to another.
type Edge struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Unknown stands for the row of a user that could not be told.
const Unknown = -1

// Use is an edge from a program to one that it sent to.
type Use struct {
	Edge
	Risk Risk   `json:"risk"`
	Text string `json:"text"`
	// Remark is why it is at risk, if it is. It has none of the user's text.
	Remark string `json:"remark,omitempty"`
}

// Risk is how a use is drawn.
type Risk string

// The risks.
const (
	Ordered   Risk = "ordered" // the user is stopped first
	Unordered Risk = "unordered"
	Late      Risk = "late" // it came after the exit, whatever the order
)

// Stop is what several programs did in one trial. Its times are in µs from the first hook or
// signal of any, or from the beginning of its deploy.
type Stop struct {
	Deploy probes.Deploy `json:"deploy,omitempty"`
	Lanes  []ProgramLane `json:"lanes"`
	Late   []LateUse     `json:"late,omitempty"`
}

// ProgramLane is one program's part in a stop. What did not happen is nil.
type ProgramLane struct {
	Name        string `json:"name"`
	Hook        *Span  `json:"hook,omitempty"`
	Drain       *Span  `json:"drain,omitempty"`       // from its signal, stop file or stop command
	Unsignalled bool   `json:"unsignalled,omitempty"` // that was no signal
	Again       *int   `json:"again,omitempty"`       // a second signal
	Grace       *Grace `json:"grace,omitempty"`
	Frozen      *int   `json:"frozen,omitempty"`
	Exit        *int   `json:"exit,omitempty"`
	End         End    `json:"end"`
	Ending      string `json:"ending"` // End, in words
	// Restart is its second life, up to the end of the wait for its recovery.
	Restart *Span `json:"restart,omitempty"`

	// In a deploy, a lane is a replica, one process of a reload, or the clients.
	Start    *Span  `json:"start,omitempty"` // from its launch until it was ready
	Runs     *Span  `json:"runs,omitempty"`
	Traffic  *Span  `json:"traffic,omitempty"`
	Failures []Span `json:"failures,omitempty"` // of requests; one that is allowed has not Failed
	Closed   []int  `json:"closed,omitempty"`   // when a listener was
}

// Span is a stretch of a lane.
type Span struct {
	From   int    `json:"from"`
	To     int    `json:"to"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
}

// Grace is the time that a program had from its signal on.
type Grace struct {
	Ends  int     `json:"ends"`
	Share float64 `json:"share"` // that its drain took, from 0 to 1
	Text  string  `json:"text"`
}

// End is how the end of a lane is drawn.
type End string

// The ends.
const (
	Clean     End = "clean"
	Unclean   End = "unclean" // with another status than 0, or before its signal
	Killed    End = "killed"  // by KILL
	Unstopped End = "unstopped"
)

// LateUse is the first of a program's uses of a port after its owner's exit.
type LateUse struct {
	Edge
	At    int    `json:"at"`
	Count int    `json:"count"` // of all of them
	Text  string `json:"text"`
}
