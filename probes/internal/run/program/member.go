//go:build linux

package program

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
)

// This file has what only a program of a stack needs. There, each has a thread of its own while
// the stack starts and while it stops, to which its life belongs meanwhile.

// Member returns nil for a lone target.
func (p *Program) Member() *wire.Member { return p.spec.Member }

// Network returns nil if it is on the sandbox's own.
func (p *Program) Network() *isolate.Network { return p.site.Network }

// moveIn finds its files, its network and its user.
func (p *Program) moveIn() (err error) {
	member := p.spec.Member
	sandbox := p.setting.Sandbox
	p.site = isolate.Site{RootFS: sandbox.RootFS(member.RootFS), Network: sandbox.Network(member.Address), Hostname: member.Hostname}
	if member.User != "" {
		if p.user, err = sandbox.OtherUser(p.site.RootFS, member.User, member.Groups...); err != nil {
			return &wire.Refusal{Key: member.Key, Message: err.Error()}
		}
		p.spec.Shell.Env = environ.Merge([]string{"HOME=" + p.user.Home()}, p.spec.Shell.Env)
	}
	if p.site.RootFS != nil { // Docker makes it too; if that fails, the command is refused for want of it
		sandbox.Visit(p.site.RootFS, func() { _ = os.MkdirAll(p.spec.Shell.Cwd, 0o755) })
	}
	return nil
}

// command returns a helper that has the program's files, network, user and environment.
func (p *Program) command(argv []string) helper.Command {
	return helper.Command{Key: p.spec.Member.Key, Argv: argv, Site: p.site, User: p.user, Shell: new(p.spec.Shell)}
}

// SetUp runs its own setup script, if it has one.
func (p *Program) SetUp(ctx context.Context, timeout time.Duration) error {
	if p.spec.Member == nil || p.spec.Member.Setup == "" {
		return nil
	}
	command := p.command([]string{"sh", "-c", p.spec.Member.Setup})
	command.Key += ".setup"
	return p.setting.Helpers.Run(ctx, command, timeout)
}

func (p *Program) sharesAddress() bool {
	return p.spec.Member != nil && slices.ContainsFunc(p.setting.Plan.Programs, func(other wire.Program) bool {
		return other.Name != p.spec.Name && other.Member.Address == p.spec.Member.Address
	})
}

// SharesNetwork reports whether it has an address of its own, and another program has that too.
func (p *Program) SharesNetwork() bool { return p.Network() != nil && p.sharesAddress() }

// number is its place among the programs.
func (p *Program) number() int {
	return slices.IndexFunc(p.setting.Plan.Programs, func(spec wire.Program) bool { return spec.Name == p.spec.Name })
}

// TryAgain ends a first life that has failed, and makes another in its place.
func (p *Program) TryAgain() error {
	failed := p.Life()
	failed.End()
	p.lives = nil
	p.relaunches++
	_, err := p.newLife(failed.events.Again())
	return err
}

// Ended is closed once its first process has been reaped.
func (l *Life) Ended() <-chan struct{} { return l.processes.exited.Done() }

// Output returns the first and the last lines that it has written.
func (l *Life) Output() []probes.OutputLine { return l.events.Output() }

// Leave records the end of a life that the stopper has no part in, and kills what is left of it.
func (l *Life) Leave(course probes.Course) {
	l.member.Course = course
	l.processes.killAll()
	l.recordExit()
	l.End()
}

// Course returns how it has come to its end, if not by the stopper.
func (l *Life) Course() probes.Course { return l.member.Course }

// Upset freezes all its processes, or kills them.
func (l *Life) Upset(course probes.Course) {
	signal := probes.Signal("STOP")
	if course == probes.KilledByChaos {
		signal = "KILL"
	}
	l.pauses.mu.Lock() // or the end of a pause would thaw it
	defer l.pauses.mu.Unlock()
	l.pauses.over = true
	l.events.Fence(probes.Name(course).Of(l.spec.Name), string(signal), l.processes.signaller(signal, probes.ToAll))
}

// SetDeadline records when its grace is to end.
func (l *Life) SetDeadline(at time.Duration) { l.member.Deadline = at }

// Listeners is where a life has been seen to listen.
type Listeners struct {
	TCP, UDP []int
	Unix     []string // only those that another program could reach
}

// Listeners returns what [Life.LookAtListeners] has found.
func (l *Life) Listeners() Listeners { return l.listeners }

// LookAtListeners adds where it listens now.
func (l *Life) LookAtListeners() {
	procs := l.processes.inner
	pids := l.processes.pids()
	if !procs.HasSocket(pids) { // the kernel's tables are slow to read
		return
	}
	sharesAddress := l.program.sharesAddress()
	l.listeners.TCP = append(l.listeners.TCP, procs.ListeningPorts(pids)...)
	if sharesAddress {
		l.listeners.UDP = append(l.listeners.UDP, procs.BoundUDPPorts(pids)...)
	}
	for _, name := range procs.UnixListeners(pids) {
		isReachable := l.spec.Member.SharesFiles
		if strings.HasPrefix(name, "@") {
			isReachable = sharesAddress
		}
		if isReachable && !slices.Contains(l.listeners.Unix, name) {
			l.listeners.Unix = append(l.listeners.Unix, name)
		}
	}
}

func (l *Life) memberRecord() probes.Program {
	panicked := l.events.Panic()
	written := probes.Trial{Panic: panicked.First, PanicTrace: slices.Clone(panicked.Lines)}
	l.stderr.report(&written)

	record := l.member
	record.Name = l.spec.Name
	record.Relaunches = l.program.relaunches
	record.AtSignal = l.record.AtSignal
	record.AtKill = l.record.AtKill
	record.Exit = l.record.Exit
	record.Orphans = l.record.Orphans
	record.OrphanCount = l.record.OrphanCount
	record.Panic = written.Panic
	record.PanicTrace = written.PanicTrace
	record.StderrUnseen = written.StderrUnseen
	record.Hang = l.hang
	record.Sockets = l.listeners.Unix
	return record
}

// WhyNotReady says what was waited for in vain.
func (p *Program) WhyNotReady() string {
	for _, w := range p.setting.Plan.Watches {
		switch {
		case w.Program != p.spec.Name || w.Name != probes.Ready:
		case p.Life().events.IsStale(probes.Ready):
			return w.Evidence.String() + " was there before it started"
		case w.Evidence.InOutput() && !p.spec.TTY:
			return w.Evidence.String() + " was not seen; if it buffers its output, give it tty: true"
		default:
			return w.Evidence.String() + " was not seen"
		}
	}
	return fmt.Sprintf("it never went idle; say under programs.%s.ready how it shows that it is up", p.spec.Name)
}
