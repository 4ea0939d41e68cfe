package probes

import (
	"time"
)

// Use is all that one program sent to one port of another, on connections that it had begun.
// Answers are no use of the one who asked.
type Use struct {
	From string `json:"from"` // empty if it is not known which program that was
	To   string `json:"to"`
	Port int    `json:"port"`
	UDP  bool   `json:"udp,omitempty"`
	// Socket is set in place of Port, for a Unix socket. Only the attempts to connect to one are seen.
	Socket string `json:"unix_socket,omitempty"`

	// Count is of the attempts to connect, and of the packets with data.
	Count int           `json:"count"`
	First time.Duration `json:"first_ns"`
	Last  time.Duration `json:"last_ns"`

	// Late counts those that came after To had exited, and FirstLate is the first of them.
	Late      int      `json:"late,omitempty"`
	FirstLate *Contact `json:"first_late,omitempty"`
	// Period is the mean pause in the use before the stop, and LatePause the shortest before a late one.
	// Neither counts the pauses within a [Burst], and each is 0 if there was no other.
	Period    time.Duration `json:"period_ns,omitempty"`
	LatePause time.Duration `json:"late_pause_ns,omitempty"`
	// Novel is set if, in the stop, it sent data of a length that it had not sent there before.
	Novel bool `json:"novel,omitempty"`
	// Refused is when To, in its stop, first refused or reset a connection that From was still
	// there for. A write to a connection that was reset sends nothing, and so is not seen.
	Refused *Contact `json:"refused,omitempty"`
}

// Contact is one attempt to connect, or one packet.
type Contact struct {
	At      time.Duration `json:"at_ns"`
	Connect bool          `json:"connect,omitempty"`
}

// Burst is the longest pause between contacts that belong together, as those of one request do.
const Burst = 10 * time.Millisecond
