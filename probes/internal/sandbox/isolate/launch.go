//go:build linux

package isolate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/spawn"
	"github.com/racewindow/racewindow/probes/wire"
)

// A fresh /proc lacks the engine's masks, and much of it is the host's.
var (
	readOnlyProc = []string{"sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi", "asound"}
	hiddenProc   = []string{"kcore", "keys", "timer_list", "sched_debug", "latency_stats"}
)

// View is which /proc a process gets.
type View int

// The views of /proc.
const (
	SharedProc  View = iota // the one that the starting thread has
	TargetProc              // mount one that the starting thread then has too
	PrivateProc             // mount one that only this process and its children see
)

// Site is where in a sandbox a process runs. The zero Site is the sandbox's own files and network.
type Site struct {
	RootFS   *RootFS
	Network  *Network
	Hostname string
	wire.Restrictions
}

// Command is a program to start in a sandbox.
type Command struct {
	Path   string
	Argv   []string
	Shell  wire.Shell
	User   *User // nil for the target's
	Site   Site
	Stdio  [3]int
	TTY    bool // standard input is a terminal, to become the controlling one
	Proc   View
	CPUs   *unix.CPUSet
	Filter *unix.SockFprog // for seccomp
	// Attach, if set, is called before the process does anything. Launch then
	// returns without waiting for the exec, and the caller reaps the process.
	Attach func(pid int) error
}

// StartInit starts a PID namespace whose first process only reaps orphans.
func (s *Sandbox) StartInit() (*spawn.Process, error) {
	const ignore, sigsetSize = 1, 8
	p := new(spawn.Program)
	action := spawn.Pin(p, &[4]uint64{ignore})
	p.Must("reap orphans", unix.SYS_RT_SIGACTION, uintptr(unix.SIGCHLD), action, 0, sigsetSize)
	p.Try(unix.SYS_PPOLL)
	// Sharing the descriptor table, rather than copying it, keeps no pipe open.
	return p.Start(unix.CLONE_NEWPID | unix.CLONE_FILES)
}

// SkipPIDs has the next process in the PID namespace of init get an id above last. The setting
// is that namespace's own, and can only be written from within it.
func (s *Sandbox) SkipPIDs(init *spawn.Process, last int) error {
	const label = "number the processes on from those of the life before"
	text := strconv.Itoa(last)
	p := new(spawn.Program)
	p.Must(label, unix.SYS_MOUNT, p.String("proc"), p.String("/proc"), p.String("proc"), plainData)
	p.Try(unix.SYS_CLOSE, 0) // so that the file is opened as 0
	p.Must(label, unix.SYS_OPENAT, 0, p.String("/proc/sys/kernel/ns_last_pid"), unix.O_WRONLY)
	p.Must(label, unix.SYS_WRITE, 0, p.String(text), uintptr(len(text)))
	p.Try(unix.SYS_EXIT_GROUP)
	process, err := s.start(p, init, unix.CLONE_NEWNS)
	if err != nil {
		return err
	}
	process.Wait()
	return process.Err()
}

// StartSpinner starts a process that does nothing but use a core.
func (s *Sandbox) StartSpinner(beside *spawn.Process, cpus *unix.CPUSet) (*spawn.Process, error) {
	p := new(spawn.Program)
	p.Must("start a session", unix.SYS_SETSID)
	pin(p, cpus)
	p.Try(unix.SYS_GETPID)
	return s.start(p, beside, unix.CLONE_FILES)
}

// Launch starts c in the PID namespace of beside or, if that is nil, as the
// first process of a new one. The calling thread must be in the sandbox.
func (s *Sandbox) Launch(c Command, beside *spawn.Process) (*spawn.Process, error) {
	p := new(spawn.Program)
	flags := uintptr(unix.CLONE_VFORK)
	attached := -1
	if c.Attach != nil {
		var err error
		if attached, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
			return nil, fmt.Errorf("make an eventfd: %w", err)
		}
		defer unix.Close(attached)
		p.Must("wait for the tracer", unix.SYS_READ, uintptr(attached), spawn.Pin(p, new(uint64)), 8)
		flags = 0
	}
	if c.Proc == PrivateProc && c.Site.RootFS == nil {
		flags |= unix.CLONE_NEWNS
	}
	s.compose(p, c)
	process, err := s.start(p, beside, flags)
	if err != nil {
		return nil, err
	}
	if c.Attach == nil {
		err = process.Err()
	} else if err = c.Attach(process.PID); err == nil {
		_, err = unix.Write(attached, []byte{1, 0, 0, 0, 0, 0, 0, 0})
	}
	if err != nil {
		process.Signal(unix.SIGKILL)
		process.Wait()
		return nil, err
	}
	return process, nil
}

func (s *Sandbox) start(p *spawn.Program, beside *spawn.Process, flags uintptr) (*spawn.Process, error) {
	if beside == nil {
		return p.Start(flags | unix.CLONE_NEWPID)
	}
	if err := beside.Adopt(); err != nil {
		return nil, fmt.Errorf("join the trial's processes: %w", err)
	}
	process, err := p.Start(flags)
	return process, errors.Join(err, unix.Setns(s.pidNamespace, unix.CLONE_NEWPID))
}

func (s *Sandbox) compose(p *spawn.Program, c Command) {
	const ordinarySlack = 50_000 // ns; the starting thread has none
	enter(p, c)
	if c.Proc != SharedProc {
		s.mountProc(p)
	}
	p.Must("start a session", unix.SYS_SETSID)
	for fd, from := range c.Stdio { // every other descriptor closes on exec
		p.Must("connect standard streams", unix.SYS_DUP3, uintptr(from), uintptr(fd))
	}
	if c.TTY {
		p.Must("take the terminal", unix.SYS_IOCTL, 0, unix.TIOCSCTTY)
	}
	p.Must("enter "+c.Shell.Cwd, unix.SYS_CHDIR, p.String(c.Shell.Cwd))
	p.Try(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, ordinarySlack)
	s.setLimits(p, c.Site.Ulimits)
	pin(p, c.CPUs)
	if c.Filter != nil {
		p.Must("install the seccomp filter", unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
			unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, spawn.Pin(p, c.Filter))
	}
	dropPrivileges(p, cmp.Or(c.User, &s.user), c.Site.Restrictions)
	p.Exec(c.Path, c.Argv, c.Shell.Env)
}

// enter moves the child to its site.
func enter(p *spawn.Program, c Command) {
	if rootfs := c.Site.RootFS; rootfs != nil {
		p.Must("enter its files", unix.SYS_SETNS, uintptr(rootfs.namespace), unix.CLONE_NEWNS)
		if c.Proc == PrivateProc {
			p.Must("copy its mounts", unix.SYS_UNSHARE, unix.CLONE_NEWNS)
		}
	}
	if network := c.Site.Network; network != nil {
		p.Must("enter its network", unix.SYS_SETNS, uintptr(network.namespace), unix.CLONE_NEWNET)
	}
	if c.Site.Memory > 0 { // so that it looks for its limit at the top of /sys/fs/cgroup
		p.Try(unix.SYS_UNSHARE, unix.CLONE_NEWCGROUP)
	}
	if name := c.Site.Hostname; name != "" {
		p.Must("name its host", unix.SYS_UNSHARE, unix.CLONE_NEWUTS)
		p.Must("name its host", unix.SYS_SETHOSTNAME, p.String(name), uintptr(len(name)))
	}
}

func pin(p *spawn.Program, cpus *unix.CPUSet) {
	if cpus != nil {
		p.Must("pin to cores", unix.SYS_SCHED_SETAFFINITY, 0, uintptr(8*len(cpus)), spawn.Pin(p, cpus))
	}
}

// mountProc must run in the child, as a /proc shows its mounter's namespace.
func (s *Sandbox) mountProc(p *spawn.Program) {
	p.Must("mount /proc", unix.SYS_MOUNT, p.String("proc"), p.String("/proc"), p.String("proc"), plainData)
	readOnly := spawn.Pin(p, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	for _, name := range s.present(readOnlyProc) {
		path := p.String("/proc/" + name)
		p.Must("protect /proc/"+name, unix.SYS_MOUNT, path, path, 0, unix.MS_BIND)
		p.Must("protect /proc/"+name, unix.SYS_MOUNT_SETATTR,
			0, path, 0, readOnly, unix.MOUNT_ATTR_SIZE_VER0)
	}
	for _, name := range s.present(hiddenProc) {
		p.Must("hide /proc/"+name, unix.SYS_MOUNT,
			p.String("/dev/null"), p.String("/proc/"+name), 0, unix.MS_BIND)
	}
}

func (s *Sandbox) present(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return unix.Faccessat(int(s.Proc), name, unix.F_OK, 0) != nil
	})
}
