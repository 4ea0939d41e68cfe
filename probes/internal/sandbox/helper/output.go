//go:build linux

package helper

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
	"github.com/racewindow/racewindow/probes/wire"
)

const (
	keptOutput  = 32 << 10
	shownOutput = 2 << 10
	shownLines  = 10
	pipeSize    = 64 << 10
)

// arrival is a read that brought the ends of so many lines.
type arrival struct {
	at    time.Duration
	lines int
}

// Output returns the end of what it has written so far, secrets and all.
func (h *Helper) Output() string {
	text, _, _ := h.written()
	return strings.TrimSpace(text)
}

// LastWords returns as much of its output as a message shows.
func (h *Helper) LastWords() string {
	text, _ := h.redacted()
	return h.secrets.LastWords(text, shownOutput)
}

// Refusal says what went wrong with it, followed by its last words.
func (h *Helper) Refusal(key, what string) *wire.Refusal {
	if words := h.LastWords(); words != "" {
		what += ":\n" + words
	}
	return &wire.Refusal{Key: key, Message: what}
}

// lastLines dates each line by the read that brought its end.
func (h *Helper) lastLines(epoch time.Duration) (lines []probes.OutputLine) {
	text, arrivals := h.redacted()
	for _, line := range slices.Backward(slices.Collect(strings.Lines(text))) {
		if len(lines) == shownLines {
			break
		}
		line, whole := strings.CutSuffix(line, "\n")
		at := h.endedAt
		if last := len(arrivals) - 1; whole && last >= 0 {
			at = arrivals[last].at
			if arrivals[last].lines--; arrivals[last].lines == 0 {
				arrivals = arrivals[:last]
			}
		}
		lines = append(lines, probes.OutputLine{At: at - epoch, Stream: h.key, Text: line})
	}
	slices.Reverse(lines)
	return lines
}

func (h *Helper) redacted() (string, []arrival) {
	text, cut, arrivals := h.written()
	if cut {
		return h.secrets.Tail(text), arrivals
	}
	return h.secrets.Text(text), arrivals
}

// written takes what is in the pipe now. It cannot wait for the pipe's end, as
// something that the helper left running may hold that open.
func (h *Helper) written() (text string, cut bool, arrivals []arrival) {
	if raw, err := h.pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { h.readOnce(fd) }) // a closed pipe has nothing more
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return string(h.output), h.cut, slices.Clone(h.arrivals)
}

// collect reads the pipe until either end is closed.
func (h *Helper) collect() {
	raw, err := h.pipe.SyscallConn()
	for atEnd := false; err == nil && !atEnd; {
		err = raw.Read(func(fd uintptr) (done bool) {
			n := h.readOnce(fd)
			atEnd = n == 0
			return n >= 0 // else the pipe is empty, and Read waits
		})
	}
}

func (h *Helper) readOnce(fd uintptr) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	var buffer [pipeSize]byte
	n, _ := unix.Read(int(fd), buffer[:])
	if n <= 0 {
		return n
	}
	h.output = append(h.output, buffer[:n]...)
	h.cut = h.cut || len(h.output) > keptOutput
	h.output = h.output[max(0, len(h.output)-keptOutput):]
	if lines := bytes.Count(buffer[:n], []byte("\n")); lines > 0 {
		h.arrivals = append(h.arrivals[max(0, len(h.arrivals)-shownLines):], arrival{mono.Now(), lines})
	}
	return n
}
