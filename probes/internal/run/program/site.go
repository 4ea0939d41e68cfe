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

// This file has what a program has for itself in a sandbox that it may share with others.

// Network returns nil if it is on the sandbox's own.
func (p *Program) Network() *isolate.Network { return p.site.Network }

// moveIn finds its files, its network and its user.
func (p *Program) moveIn() (err error) {
	sandbox := p.setting.Sandbox
	p.site = isolate.Site{RootFS: sandbox.RootFS(p.RootFS), Network: sandbox.Network(p.Address), Hostname: p.Hostname}
	if p.User != "" {
		if p.user, err = sandbox.OtherUser(p.site.RootFS, p.User, p.Groups...); err != nil {
			return &wire.Refusal{Key: p.Key(), Message: err.Error()}
		}
		p.Shell.Env = environ.Merge([]string{"HOME=" + p.user.Home()}, p.Shell.Env)
	}
	if p.site.RootFS != nil { // Docker makes it too; if that fails, the command is refused for want of it
		sandbox.Visit(p.site.RootFS, func() { _ = os.MkdirAll(p.Shell.Cwd, 0o755) })
	}
	return nil
}

// asOwn returns a helper with the program's files, network, user and environment.
func (p *Program) asOwn(command helper.Command) helper.Command {
	command.Site, command.User, command.Shell = p.site, p.user, new(p.Shell)
	return command
}

// Script returns such a helper that sh runs.
func (p *Program) Script(key, text string) helper.Command { return p.asOwn(helper.Script(key, text)) }

// SetUp runs its own setup script, if it has one.
func (p *Program) SetUp(ctx context.Context, timeout time.Duration) error {
	if p.Setup == "" {
		return nil
	}
	return p.setting.Helpers.Run(ctx, p.Script(p.Key()+".setup", p.Setup), timeout)
}

func (p *Program) sharesAddress() bool {
	return slices.ContainsFunc(p.setting.Plan.Programs, func(other wire.Program) bool {
		return other.Name != p.Name && other.Address == p.Address
	})
}

// SharesNetwork reports whether it has an address of its own, and another program has that too.
func (p *Program) SharesNetwork() bool { return p.Network() != nil && p.sharesAddress() }

// number is its place among the programs.
func (p *Program) number() int {
	return slices.IndexFunc(p.setting.Plan.Programs, func(spec wire.Program) bool { return spec.Name == p.Name })
}

// Ended is closed once its first process has been reaped.
func (l *Life) Ended() <-chan struct{} { return l.processes.exited.Done() }

// Output returns the first and the last lines that it has written.
func (l *Life) Output() []probes.OutputLine {
	var written probes.Life
	l.events.Report(&written)
	return written.Output
}

// Leave records the end of a life that the stopper has no part in, and kills what is left of it.
func (l *Life) Leave(reason probes.EndReason) {
	l.record.Reason = reason
	l.processes.killAll()
	l.recordExit()
	l.End()
}

// InjectFault freezes all its processes, or kills them.
func (l *Life) InjectFault(reason probes.EndReason) {
	signal := probes.Signal("STOP")
	if reason == probes.KilledByChaos {
		signal = "KILL"
	}
	l.pauses.mu.Lock() // or the end of a pause would thaw it
	defer l.pauses.mu.Unlock()
	l.pauses.over = true
	l.events.Fence(probes.Name(reason).Of(l.program.Name), string(signal), l.processes.signaller(signal, probes.ToAll))
}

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
		isReachable := l.program.SharesFiles
		if strings.HasPrefix(name, "@") {
			isReachable = sharesAddress
		}
		if isReachable && !slices.Contains(l.listeners.Unix, name) {
			l.listeners.Unix = append(l.listeners.Unix, name)
		}
	}
}

// WhyNotReady says what was waited for in vain.
func (p *Program) WhyNotReady() string {
	for _, w := range p.setting.Plan.Watches {
		switch {
		case w.Program != p.Name || w.Name != probes.Ready:
		case p.Life().events.IsStale(probes.Ready):
			return w.Evidence.String() + " was there before it started"
		case w.Evidence.InOutput() && !p.TTY:
			return w.Evidence.String() + " was not seen; if it buffers its output, give it tty: true"
		default:
			return w.Evidence.String() + " was not seen"
		}
	}
	return fmt.Sprintf("it never went idle; say under programs.%s.ready how it shows that it is up", p.Name)
}
