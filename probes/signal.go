package probes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Signal is a Linux signal by its name without the SIG prefix, such as "TERM".
// Real-time signals go by their number.
type Signal string

// Kill is the signal that no program can handle.
const Kill Signal = "KILL"

// linuxSignals is indexed by number. It is spelled out because the harness may
// run on a system that numbers signals differently from the probe's.
var linuxSignals = append([]string{""}, strings.Fields(`HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2
	PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS`)...)

const (
	firstRealtime = 34
	lastSignal    = 64
)

// SignalOf returns the signal with the given Linux number.
func SignalOf(number int) Signal {
	if number > 0 && number < len(linuxSignals) {
		return Signal(linuxSignals[number])
	}
	return Signal(strconv.Itoa(number))
}

// Number returns the signal's Linux number, or 0 if it has none.
func (s Signal) Number() int {
	name := strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(string(s))), "SIG")
	if n := slices.Index(linuxSignals, name); n >= 0 {
		return n
	}
	base := 0
	if rest, ok := strings.CutPrefix(name, "RTMIN"); ok {
		base = firstRealtime
		name = "0" + strings.TrimPrefix(rest, "+")
	}
	if n, err := strconv.Atoi(name); err == nil && base+n > 0 && base+n <= lastSignal {
		return base + n
	}
	return 0
}

// IsFault reports whether a process that dies of it has crashed.
func (s Signal) IsFault() bool {
	return slices.Contains([]Signal{"SEGV", "ABRT", "BUS", "ILL", "FPE"}, s)
}

// UnmarshalText accepts SIGTERM, term and 15 alike.
func (s *Signal) UnmarshalText(text []byte) error {
	number := Signal(text).Number()
	if number == 0 {
		return fmt.Errorf("%q is not a signal; use a name such as TERM or INT, or its Linux number", text)
	}
	*s = SignalOf(number)
	return nil
}

// Scope is whom a signal goes to.
type Scope string

// The scopes of a signal.
const (
	ToProcess Scope = "process"
	ToGroup   Scope = "group"
	ToAll     Scope = "all"
	// ToChildren is where the signal would go if a wrapper script passed it on.
	ToChildren Scope = "children"
)

// SignalSet is a mask as /proc shows it: bit n-1 stands for signal n.
type SignalSet uint64

// Has reports whether the set holds the signal.
func (m SignalSet) Has(s Signal) bool {
	n := s.Number()
	return n > 0 && m&(1<<(n-1)) != 0
}

// MarshalText lists the signals by name, separated by spaces.
func (m SignalSet) MarshalText() ([]byte, error) {
	var names []string
	for n := 1; n <= lastSignal; n++ {
		if m&(1<<(n-1)) != 0 {
			names = append(names, string(SignalOf(n)))
		}
	}
	return []byte(strings.Join(names, " ")), nil
}

// UnmarshalText reads what MarshalText wrote.
func (m *SignalSet) UnmarshalText(text []byte) error {
	*m = 0
	for name := range strings.FieldsSeq(string(text)) {
		n := Signal(name).Number()
		if n == 0 {
			return fmt.Errorf("%q is not a signal", name)
		}
		*m |= 1 << (n - 1)
	}
	return nil
}
