//go:build linux

package trial

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/run/files"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/run/work"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/trace/disk"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

const scriptTimeout = time.Minute // for setup and check

// prepare does all that comes before the launch, and is not timed.
func (t *trial) prepare(ctx context.Context) (err error) {
	if !t.Plan.Programs[0].IsLone() {
		if err := t.Sandbox.Connect(addresses(t.Plan)); err != nil {
			return err
		}
	}
	if t.Plan.Pod {
		if err := t.Sandbox.MakePod(); err != nil {
			return err
		}
	}
	for _, service := range t.Plan.Services {
		if err := t.startService(ctx, service); err != nil {
			return err
		}
	}
	if setup := t.Plan.Setup; setup != "" {
		if err := t.Helpers.Run(ctx, helper.Script("target.setup", setup), scriptTimeout); err != nil {
			return err
		}
	}
	for _, spec := range t.Plan.Programs {
		if !t.Plan.Launches(spec.Name) {
			continue
		}
		p, err := program.New(spec, t.Setting)
		if err != nil {
			return err
		}
		t.programs = append(t.programs, p)
		if err := p.SetUp(ctx, scriptTimeout); err != nil {
			return err
		}
	}
	if err := cmp.Or(t.makePools(), t.takeStock(ctx)); err != nil {
		return err
	}
	t.NewFolders = t.Observer.Arm()
	t.clients = clients.New(t.Plan, t.Sandbox, t.Helpers, t)
	if t.work != nil {
		t.clients.SkipIDs(t.work.LastSeed())
	}
	for i, client := range t.Plan.Clients {
		if p := t.lone(); client.Calls != nil && p != nil { // all that it can call is known
			err = cmp.Or(err, t.clients.Lead(i, t.loneBackend(p)))
		}
	}
	return err
}

// takeStock reads the work and the files as they are before the launch.
func (t *trial) takeStock(ctx context.Context) (err error) {
	if spec := t.Plan.Work; spec != nil {
		setting := work.Setting{Start: t.startCommand, Base: t.Base, IDOf: t.Observer.IDOf}
		setting.LastSent = func() int { return t.clients.LastID() }
		if t.work, err = work.Open(ctx, *spec, setting); err != nil {
			return err
		}
	}
	if err := t.noteLeftovers(); err != nil {
		return err
	}
	if spec := t.Plan.Disk; spec != nil {
		t.Disk = disk.New(*spec, t.Sandbox.Proc, t.Base, files.Kinds(t.Base))
	}
	if t.Plan.Files == nil {
		if len(t.Plan.Documents) > 0 {
			t.files = files.OfDocuments(t.Plan.Documents, t.Base, t.Sandbox.Redactor)
		}
		return nil
	}
	if t.files, err = files.New(*t.Plan.Files, t.Base, t.Sandbox.Redactor); err != nil {
		return err
	}
	var readOnly []string
	for _, mount := range t.Sandbox.Mounts {
		if mount.RootFS != "" {
			readOnly = append(readOnly, wire.FilesOf(mount.RootFS)+mount.Path)
		} else if !paths.Within(t.Sandbox.Dir, mount.Path) {
			readOnly = append(readOnly, mount.Path)
		}
	}
	t.files.AtLaunch(readOnly)
	t.Files = t.files
	return nil
}

func (t *trial) closeClients() {
	if t.clients != nil {
		t.clients.Close()
	}
	for _, pool := range t.pools {
		pool.Close()
	}
}

// These are what the clients may ask, from their own threads.

func (t *trial) Now() time.Duration   { return t.Observer.Now() }
func (t *trial) Epoch() time.Duration { return t.Observer.Epoch() }
func (t *trial) Mark() probes.Place   { return t.Observer.Mark() }

func (t *trial) Note(name probes.Name, text string, place probes.Place) {
	t.Observer.NoteOfAll(name, text, place)
}

// checkCommands looks for the commands that only a trial under way would start.
func (t *trial) checkCommands() error {
	var scripts []helper.Command
	for _, action := range slices.Concat(t.Plan.Loaded...) {
		p := t.programs[slices.IndexFunc(t.programs, func(p *program.Program) bool { return p.Name == action.Program })]
		if action.Hook != nil && action.Hook.Handler == nil {
			scripts = append(scripts, p.Script(wire.HookKey, action.Hook.Script))
		}
		if action.Reload != nil && action.Reload.Command != "" {
			scripts = append(scripts, p.Script(wire.ReloadKey, action.Reload.Command))
		}
		if action.Ask != nil && action.Ask.Command != "" {
			scripts = append(scripts, p.Script(wire.StopCommandKey, action.Ask.Command))
		}
	}
	if t.Plan.Check != "" && t.Plan.CheckIn == "" {
		scripts = append(scripts, t.checkCommand())
	}
	if spec := t.Plan.Work; spec != nil && spec.Kept.Command != "" && spec.Kept.In == "" {
		scripts = append(scripts, work.Command(spec.Kept))
	}
	for _, script := range scripts {
		if err := t.Helpers.Check(script); err != nil {
			return err
		}
	}
	return t.clients.Check()
}
