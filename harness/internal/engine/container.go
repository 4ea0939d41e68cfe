package engine

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

const (
	probePath     = "/.racewindow-probe"
	startTimeout  = time.Minute
	removeTimeout = 4 * time.Second
	// taskLimit is a backstop for the probe's own, lower limit on a fork loop.
	taskLimit = 16384
	// noSELinux lets a container mount, and read what is bound from the host. An engine with no
	// SELinux ignores it.
	noSELinux = "label=disable"
)

// ErrNotShared means that the engine does not see the caller's files.
var ErrNotShared = errors.New("the engine does not share this machine's files")

// rights matches the names of what the probe's container asks for.
var rights = regexp.MustCompile(`(?i)capabilit|SYS_ADMIN|NET_ADMIN|SYS_PTRACE|apparmor|selinux|seccomp`)

// IsDenied reports whether the engine's error is about those, or is the word of a policy.
func IsDenied(err error) bool {
	return errdefs.IsPermissionDenied(err) || rights.MatchString(err.Error())
}

// BindPath is where the probe finds a host path. It is under /dev, which is no
// part of the image's root.
func BindPath(i int) string { return fmt.Sprintf("/dev/racewindow/%d", i) }

// Spec is the probe's container.
type Spec struct {
	Image   string
	Probe   []byte
	Binds   map[int]string // host paths, each to appear at its BindPath
	Network bool
	// NoSeccomp sets the engine's profile aside, for programs that have none where they really run.
	NoSeccomp bool
}

// Probe is a running probe: read its replies, write its requests.
type Probe struct {
	io.Reader
	io.Writer
	engine   *Engine
	id       string
	attached *client.ContainerAttachResult
	copying  sync.WaitGroup
	replies  *io.PipeReader
	stderr   bytes.Buffer

	mu      sync.Mutex
	holders []string // the ids of their containers
}

// Start starts the probe in a container of its own.
func (e *Engine) Start(ctx context.Context, spec Spec) (*Probe, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	p := &Probe{engine: e}
	created, err := e.create(ctx, spec.request())
	p.id = idOf(created)
	if err == nil {
		err = e.copyIn(ctx, p.id, spec.Probe)
	}
	if err == nil {
		// Podman already sets the container up to attach to it, but only a start says why that fails.
		attachErr := p.attach(ctx)
		err = cmp.Or(created.Start(ctx), attachErr)
	}
	if err == nil {
		return p, nil
	}
	if text := err.Error(); strings.Contains(text, "bind source path does not exist") || strings.Contains(text, "ounts denied") {
		err = ErrNotShared
	}
	return nil, errors.Join(err, p.Close())
}

// create is not interrupted, as it could then still make a container whose id nobody knows.
func (e *Engine) create(ctx context.Context, request testcontainers.ContainerRequest) (testcontainers.Container, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), startTimeout)
	defer cancel()
	return e.provider.CreateContainer(ctx, request)
}

// idOf returns "" if no container was made.
func idOf(created testcontainers.Container) string {
	if docker, ok := created.(*testcontainers.DockerContainer); ok && docker != nil {
		return docker.ID
	}
	return ""
}

// asProbe sets aside how an image would have its own programs run.
func asProbe(c *container.Config) {
	c.User = "0:0"
	c.WorkingDir = "/"
	c.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
}

func (spec Spec) request() testcontainers.ContainerRequest {
	return testcontainers.ContainerRequest{
		Image: spec.Image, Entrypoint: []string{probePath}, Cmd: []string{"unlink"},
		Labels: map[string]string{ownerLabel: owner()},
		ConfigModifier: func(c *container.Config) {
			asProbe(c)
			// With these, the end of the harness is the end of the probe's input.
			c.OpenStdin = true
			c.StdinOnce = true
			c.AttachStdin = true
			c.AttachStdout = true
			c.AttachStderr = true
		},
		HostConfigModifier: func(h *container.HostConfig) {
			h.AutoRemove = true
			h.Init = new(false)
			h.PidsLimit = new(int64(taskLimit))
			h.CapAdd = []string{"SYS_ADMIN", "NET_ADMIN", "SYS_PTRACE"}
			h.SecurityOpt = []string{"apparmor=unconfined", noSELinux}
			if spec.NoSeccomp {
				h.SecurityOpt = append(h.SecurityOpt, "seccomp=unconfined")
			}
			h.LogConfig = container.LogConfig{Type: "none"}
			if !spec.Network {
				h.NetworkMode = "none"
			}
			for i, source := range spec.Binds {
				h.Mounts = append(h.Mounts, mount.Mount{Type: mount.TypeBind, Source: source, Target: BindPath(i), ReadOnly: true})
			}
		},
	}
}

// copyIn sends a plain archive. testcontainers-go would compress it, which takes most of a second.
func (e *Engine) copyIn(ctx context.Context, id string, program []byte) error {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	_ = writer.WriteHeader(&tar.Header{Name: path.Base(probePath), Mode: 0o755, Size: int64(len(program))}) // a buffer takes all
	_, _ = writer.Write(program)
	_ = writer.Close()
	options := client.CopyToContainerOptions{DestinationPath: path.Dir(probePath), Content: &archive}
	if _, err := e.client.CopyToContainer(ctx, id, options); err != nil {
		return fmt.Errorf("copy the probe into the container: %w", err)
	}
	return nil
}

func (p *Probe) attach(ctx context.Context) error {
	attached, err := p.engine.client.ContainerAttach(ctx, p.id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return fmt.Errorf("attach to the container: %w", err)
	}
	replies, stdout := io.Pipe()
	p.attached = &attached
	p.replies = replies
	p.Reader = replies
	p.Writer = attached.Conn
	p.copying.Go(func() {
		_, err := stdcopy.StdCopy(stdout, &p.stderr, attached.Reader)
		stdout.CloseWithError(err)
	})
	return nil
}

// Close removes the containers, and waits until they are gone.
func (p *Probe) Close() error {
	if p.attached != nil {
		p.attached.Close()
		_ = p.replies.Close() // a pipe's Close cannot fail
		p.copying.Wait()
	}
	if p.id == "" {
		return nil
	}
	timeout := removeTimeout * time.Duration(1+len(p.holders))
	errs := make([]error, len(p.holders))
	var removing sync.WaitGroup
	for i, id := range p.holders {
		removing.Go(func() { errs[i] = p.engine.remove(id, timeout) })
	}
	removing.Wait() // Podman keeps a container for as long as others share its namespace
	return errors.Join(append(errs, p.engine.remove(p.id, timeout))...)
}

func (e *Engine) remove(id string, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	options := client.ContainerRemoveOptions{Force: true, RemoveVolumes: true}
	_, err := e.client.ContainerRemove(ctx, id, options)
	if e.Podman && errdefs.IsInternal(err) { // it ended just as Podman was to kill it
		_, err = e.client.ContainerRemove(ctx, id, options)
	}
	if errdefs.IsConflict(err) { // it is removing itself
		wait := e.client.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: container.WaitConditionRemoved})
		select {
		case <-wait.Result:
			err = nil
		case err = <-wait.Error:
		}
	}
	if err != nil && !errdefs.IsNotFound(err) {
		return fmt.Errorf("remove container %.12s: %w", id, err)
	}
	return nil
}

// Stderr returns the probe's last words, after Close.
func (p *Probe) Stderr() string { return p.stderr.String() }
