//go:build linux

package program

import (
	"context"
	"os"
	"slices"
	"time"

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
	p.site = isolate.Site{RootFS: sandbox.RootFS(p.RootFS), Network: sandbox.Network(p.Address), Hostname: p.Hostname, Restrictions: p.Restrictions}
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
		return other.Name != p.Name && other.Address == p.Address && other.IsNew() == p.IsNew()
	})
}

// SharesNetwork reports whether it has an address of its own, and another program has that too.
func (p *Program) SharesNetwork() bool { return p.Network() != nil && p.sharesAddress() }

// number is its place among the programs.
func (p *Program) number() int {
	return slices.IndexFunc(p.setting.Plan.Programs, func(spec wire.Program) bool { return spec.Name == p.Name })
}

// Hops returns the hop limit that marks its connections. Where programs share an address, that is how
// package capture tells whose they are.
func (p *Program) Hops() int { return isolate.OutsideHops + 1 + p.number() }
