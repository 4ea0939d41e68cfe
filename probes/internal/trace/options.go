//go:build linux

package trace

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strings"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
	"github.com/racewindow/racewindow/probes/internal/trace/disk"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes/jvm"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes/python"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// Options say what the tracer is to do. It stops the program no more than they need.
type Options struct {
	Level    probes.Tracing
	Optional bool            // the life can do without, where ptrace is forbidden
	Folders  bool            // pause whoever makes a folder
	Forks    bool            // say of each start whose fork it follows, and whether that process waited
	Markers  []probes.Action // those that write a start marker whose writer is wanted
	Commands bool            // offer each exec as evidence
	Ready    []probes.Action // those that can make it ready
	Listens  bool            // it is ready once it listens on some port
	Profile  probes.Phase    // list the steps of this phase
	NoCalls  bool            // leave its system calls out of that list
	Lines    bool            // have its source lines in it
	Callers  bool            // and where in the source each call is made
	// EveryLine and Agents are as in a plan, but that Agents is set in a sweep too.
	EveryLine bool
	Agents    bool
	Listen    func() (net.Listener, error) // on the loopback of the program's network
	Aim       *probes.Aim
	Signal    probes.Signal // as in a plan
	Activity  bool
	Files     Files      // nil if changes to files are not wanted
	Disk      *disk.Disk // nil unless that is followed
	StopFile  string
	Dir       string            // left out of the paths in a point's name
	Secrets   secrets.Redactor  // taken out of them first
	Naming    map[string]string // as in a plan
}

// Filter returns the seccomp program that stops the target at the few calls that
// the options need, whatever else the tracer lets pass.
func (o Options) Filter() (*unix.SockFprog, error) {
	picks := interruptiblePicks()
	for name, s := range signatures {
		switch {
		case s.flags != 0 && o.stopsAt(probes.Created):
			creating := &seccomp.Test{Argument: s.flags, Is: bpf.JumpBitsSet, Value: unix.O_CREAT}
			picks = append(picks, seccomp.Pick{Call: name, If: creating})
		case s.folder && o.Folders, o.stopsAt(s.action), name == "listen" && o.Listens:
			picks = append(picks, seccomp.Pick{Call: name})
		}
	}
	// A filter is for good, and would slow a shutdown that makes many such calls. Stepping ends at the point.
	if o.Aim != nil && !o.Aim.IsLine() && (!o.Aim.Stepped || strings.HasPrefix(countedCall(o.Aim), "execve") || strings.HasPrefix(o.Aim.Name, "execve")) {
		picks = append(picks, seccomp.Pick{Call: countedCall(o.Aim)})
	}
	if o.Aim != nil && o.Aim.LateExit {
		picks = append(picks, seccomp.Pick{Call: "exit_group"})
	}
	return seccomp.Filter(unix.SECCOMP_RET_TRACE, slices.Concat(picks, o.changePicks(), o.diskPicks(), o.guardPicks()))
}

// countedCall returns the call that is counted on the way to the aim's point: its own or,
// for a minor one, that from which it is counted.
func countedCall(aim *probes.Aim) string {
	since, _, _ := strings.Cut(aim.Since, " ")
	return cmp.Or(since, aim.Name)
}

func (o Options) stopsAt(action probes.Action) bool {
	return o.attributes(action) || slices.Contains(o.Ready, action)
}

// attributes reports whether an action can write a start marker whose writer is wanted.
func (o Options) attributes(action probes.Action) bool { return slices.Contains(o.Markers, action) }

// soughtPhase returns the phase that is profiled or aimed at, if one is.
func (o Options) soughtPhase() probes.Phase {
	if o.Aim != nil {
		return o.Aim.Phase
	}
	return o.Profile
}

func (o Options) hasBreakpoints() bool {
	return o.Aim != nil && (o.Aim.IsLine() || o.Aim.IsPair()) || o.Profile != "" && o.Lines
}

// guardPicks are the calls by which breakpoints could do harm, or be missing, and those that agents need.
func (o Options) guardPicks() (picks []seccomp.Pick) {
	pick := func(call string, argument int, is bpf.JumpTest, value uint32) {
		picks = append(picks, seccomp.Pick{Call: call, If: &seccomp.Test{Argument: argument, Is: is, Value: value}})
	}
	if o.keepsChildren() {
		pick("clone", 0, bpf.JumpBitsSet, unix.CLONE_UNTRACED)
		picks = append(picks, seccomp.Pick{Call: "clone3"})
	}
	if o.Agents {
		picks = slices.Concat(picks, runtimes.AgentPicks, []seccomp.Pick{python.SetUpPick, {Call: jvm.DialCall}})
	}
	if o.hasBreakpoints() {
		pick("rt_sigaction", 0, bpf.JumpEqual, uint32(unix.SIGTRAP))
		pick("mmap", 2, bpf.JumpBitsSet, unix.PROT_EXEC)
	}
	return picks
}

// keepsChildren reports whether no child may go untraced. It would die of a breakpoint, and
// the calls that the filter picks would fail in it.
func (o Options) keepsChildren() bool { return o.Aim != nil || o.Profile != "" || o.Disk != nil }

// redactNames returns what takes the secrets out of the name of a call.
func (o Options) redactNames() func(string) string {
	if o.Naming == nil {
		return o.Secrets.Text
	}
	var pairs []string
	for _, reference := range slices.Sorted(maps.Keys(o.Naming)) {
		pairs = append(pairs, o.Naming[reference], reference)
	}
	return strings.NewReplacer(pairs...).Replace
}
