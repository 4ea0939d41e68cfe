package wire

import "github.com/racewindow/racewindow/probes"

// DefaultMemory is how much a program may use, unless the scenario or its file gives it more.
const DefaultMemory probes.Bytes = 4 << 30

// Restrictions is what a file takes away from a container, and from its hooks and probes.
type Restrictions struct {
	Dropped         []Capability `json:",omitempty"` // of [DefaultCapabilities]
	NoNewPrivileges bool         `json:",omitempty"`
	// Ulimits are by Linux's number for the resource. They hold as far as the probe can grant them.
	Ulimits map[int]Limit `json:",omitempty"`
	// These are 0 for no limit. At Memory the kernel would kill it, and at Tasks its forks would fail.
	Memory probes.Bytes `json:",omitempty"`
	Tasks  int          `json:",omitempty"`
	// Apart is the programs with which it shares no network, and whose names it cannot look up.
	Apart []string `json:",omitempty"`
}

// Capability is one of Linux's, by its number.
type Capability int

// DefaultCapabilities is those of a container, by their names.
var DefaultCapabilities = map[string]Capability{
	"CHOWN": 0, "DAC_OVERRIDE": 1, "FOWNER": 3, "FSETID": 4, "KILL": 5, "SETGID": 6, "SETUID": 7, "SETPCAP": 8,
	"NET_BIND_SERVICE": 10, "NET_RAW": 13, "SYS_CHROOT": 18, "MKNOD": 27, "AUDIT_WRITE": 29, "SETFCAP": 31,
}
