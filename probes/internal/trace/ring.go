//go:build linux

package trace

import (
	"slices"

	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

// What a program asks of io_uring is done by the kernel with no call of its own, and so at no point.

// passiveRequests are the opcodes that change nothing outside the process: NOP, READV, READ_FIXED, POLL_ADD,
// POLL_REMOVE, TIMEOUT, TIMEOUT_REMOVE, ASYNC_CANCEL, LINK_TIMEOUT, CLOSE, STATX, READ and EPOLL_CTL. Node's
// event loop makes the last all the time.
var passiveRequests = []byte{0, 1, 4, 6, 7, 11, 12, 14, 15, 19, 21, 22, 29}

// actsThroughRing reports whether any other request is, or lately was, in a ring of a stopped thread's
// process. That is so too if the requests cannot be found.
func (th *thread) actsThroughRing() bool {
	const (
		requestsOffset = 0x10000000 // IORING_OFF_SQES
		requestSize    = 64         // of which the opcode comes first
	)
	found := false
	for _, ring := range th.process.procs.Mapped(th.id, "anon_inode:[io_uring]") {
		if ring.Offset != requestsOffset {
			continue
		}
		found = true
		for request := range slices.Chunk(proc.Peek(th.id, ring.Start, make([]byte, ring.End-ring.Start)), requestSize) {
			if !slices.Contains(passiveRequests, request[0]) {
				return true
			}
		}
	}
	return !found
}
