package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/harness/internal/layout"
	"github.com/racewindow/racewindow/harness/internal/local"
	"github.com/racewindow/racewindow/probes/wire"
)

// link is the way to a running probe; it is all that differs between runtimes.
type link interface {
	io.ReadWriteCloser
	Stderr() string
}

// connection is that to one side's probe.
type connection struct {
	run       *run
	source    *source
	images    *images
	workspace *workspace

	link   link
	probe  *wire.Conn
	kernel string // that the probe runs on
}

// open starts a probe that has the bound mounts from the host, and the copied ones from us.
func (c *connection) open(ctx context.Context, probe []byte, bound, copied []wire.Mount) (err error) {
	if err := c.stop(); err != nil {
		return err
	}
	workspace := c.workspace.describe(bound, copied)
	if c.run.Runtime == Docker {
		err = c.startContainer(ctx, probe, &workspace)
	} else if started, startErr := local.Start(probe); startErr != nil {
		err = startErr
	} else {
		c.link = started
	}
	if err != nil {
		return err
	}
	c.probe = wire.NewConn(c.link, c.link)
	host, err := c.probe.Open(ctx, workspace)
	if err != nil {
		return err
	}
	c.kernel = host.Kernel
	// An engine can have a path of the same name that is not ours, as from inside a container.
	for i, m := range bound {
		if info, err := os.Stat(m.Source); err == nil {
			if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Ino != host.Inodes[i] {
				return engine.ErrNotShared
			}
		}
	}
	for _, m := range copied {
		if err := c.upload(ctx, m.Key(), files.Tree{Root: m.Source, Whole: true, Skipped: c.source.noteSkipped}); err != nil {
			return err
		}
	}
	if c.source.dir == "" {
		return nil
	}
	tree, err := c.workspace.filesToSend()
	if err != nil {
		return err
	}
	return c.upload(ctx, c.source.dir, tree)
}

func (c *connection) upload(ctx context.Context, path string, tree files.Tree) error {
	err := c.probe.Upload(ctx, path, func(w io.Writer) error { return tree.Archive(ctx, w) })
	if err != nil && ctx.Err() == nil {
		return &wire.Refusal{Key: "target.dir", Message: c.explain(err, false).Error()}
	}
	return err
}

func (c *connection) startContainer(ctx context.Context, probe []byte, workspace *wire.Workspace) (err error) {
	target := c.run.Scenario.Target
	image := c.images.target
	if image != nil {
		workspace.User = cmp.Or(target.User, image.User, "0")
	} else {
		if image, err = c.run.engine.Empty(ctx); err != nil {
			return err
		}
		if workspace.User = target.User; target.User == "" {
			workspace.User = strconv.Itoa(os.Getuid()) + ":" + strconv.Itoa(os.Getgid())
			workspace.Groups, _ = os.Getgroups() // they only let it read more
		}
	}
	buildsInImage := slices.ContainsFunc(c.source.buildScripts(nil), func(b buildScript) bool { return b.inImage })
	spec := engine.Spec{Image: image.ID, Probe: probe, Binds: map[int]string{}, Network: target.Network || buildsInImage}
	spec.NoSeccomp = !workspace.NoIOUring
	for i, m := range workspace.Mounts {
		if m.Source != "" {
			spec.Binds[i] = m.Source
			workspace.Mounts[i].Source = engine.BindPath(i)
		}
	}
	started, err := c.run.engine.Start(ctx, spec)
	if err != nil {
		return err
	}
	c.link = started
	return c.holdImages(ctx, started, probe)
}

// holdImages starts a container for each further image.
func (c *connection) holdImages(ctx context.Context, probe *engine.Probe, program []byte) error {
	const atOnce = 4
	var starting errgroup.Group
	starting.SetLimit(atOnce)
	started := map[string]bool{}
	for _, image := range c.images.others {
		if !started[image.ID] {
			started[image.ID] = true
			starting.Go(func() error { return probe.Hold(ctx, image.ID, layout.Word(image.ID), program) })
		}
	}
	return starting.Wait()
}

// deniedByKernel matches EPERM and EACCES, which reach us from the probe as text.
var deniedByKernel = regexp.MustCompile(`operation not permitted|permission denied`)

// explain takes a failure while starting, unless the scenario is to blame, for the runtime's.
func (c *connection) explain(err error, starting bool) error {
	if err == nil {
		return nil
	}
	probeRan := c.link != nil
	if errors.Is(err, wire.ErrLost) && probeRan {
		link := c.link
		_ = c.stop() // the loss is the error that matters
		if words := strings.TrimSpace(link.Stderr()); words != "" {
			err = fmt.Errorf("%w: %.2000s", err, words)
		}
	}
	var bad *wire.Refusal
	isDenied := engine.IsDenied(err) || probeRan && deniedByKernel.MatchString(err.Error())
	switch {
	case errors.As(err, &bad) && bad.Key != "":
		return c.source.errorAt(bad.Key, bad.Message)
	case !starting || errors.As(err, new(unusable)):
		return err
	case c.run.Runtime == Docker && isDenied:
		return unusable{fmt.Errorf("the engine would not run the probe, which needs SYS_ADMIN, "+
			"NET_ADMIN, SYS_PTRACE, apparmor=unconfined, seccomp=unconfined and label=disable: %w", err)}
	case c.run.Runtime == Docker:
		return unusable{fmt.Errorf("the probe could not be started in a container: %w", err)}
	default:
		return unusable{fmt.Errorf("the local runtime cannot isolate a trial: %w\n%s", err, local.Remedy())}
	}
}

func (c *connection) stop() error {
	if c.link == nil {
		return nil
	}
	link := c.link
	c.link = nil
	return link.Close()
}
