package wire

import "time"

// This file has how a program is found to be up, if it does not say.

// WatchStart lets a life run until its processes, threads, handlers and listeners have stopped
// changing, or its first worker has started. [Result.Startups] has what it saw.
type WatchStart struct {
	// Quiet is how long the life must sleep with no change. One that hardly sleeps is given QuietIfBusy.
	Quiet, QuietIfBusy time.Duration
	Within             time.Duration
}

// Startup is what that showed of one life.
type Startup struct {
	Up Up
	// Watched is how long it slept in all. It is 0 if the watch ended with its first worker.
	Watched time.Duration
}

// Up is how a life is once it is up. With the zero Up, that is when it first goes idle.
type Up struct {
	// Traits is what it has by then, and how many of each, in the probe's own words.
	Traits map[string]int `json:",omitempty"`
	// Firm has those that a second life must get too, each with the words for its lack.
	Firm   map[string]string `json:",omitempty"`
	Took   time.Duration     `json:",omitempty"` // from the launch until it had them all
	Asleep time.Duration     `json:",omitempty"` // how long it has slept by then
	// Soonest, from the launch, is for a start that ends by a timer. That runs on while busy threads keep it from counting as asleep.
	Soonest time.Duration `json:",omitempty"`
	Busy    bool          `json:",omitempty"` // it does not go idle
}
