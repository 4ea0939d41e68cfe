//go:build linux

package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/isolate"
	"github.com/racewindow/racewindow/probes/internal/observe"
	"github.com/racewindow/racewindow/probes/internal/spawn"
	"github.com/racewindow/racewindow/probes/internal/traffic"
)

const (
	scriptTimeout  = time.Minute // for setup and check
	buildTimeout   = time.Hour
	serviceTimeout = 30 * time.Second
	keptOutput     = 32 << 10
	shownOutput    = 2 << 10
	maxLeftovers   = 20
)

// helper is a program of the scenario's that is not the target.
type helper struct {
	*spawn.Process
	done   chan struct{}
	status probes.Status

	pipe   *os.File
	mu     sync.Mutex
	output []byte
}

// placement is where a helper runs, and what is kept of its output.
type placement int

const (
	apart      placement = iota // in a PID namespace that the target cannot see or signal
	stderrOnly                  // the same, keeping only stderr
	withTarget                  // where it can signal the target
)

func (r *run) startHelper(key string, argv []string, where placement) (*helper, error) {
	path, err := r.inspect(key, argv)
	if err != nil {
		return nil, err
	}
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer write.Close()
	null, out := int(r.null.Fd()), int(write.Fd())
	command := isolate.Command{Path: path, Argv: argv, Env: r.env, Cwd: r.plan.Cwd, Stdio: [3]int{null, out, out}}
	if where == stderrOnly {
		command.Stdio[1] = null
	}
	beside := r.target
	if where != withTarget {
		command.Proc = isolate.PrivateProc
		beside, err = r.helperNamespace()
	} else if r.init != nil {
		beside = r.init
	}
	h := &helper{pipe: read, done: make(chan struct{})}
	if err == nil {
		h.Process, err = r.box.Launch(command, beside)
	}
	if err != nil {
		return nil, &probes.SetupError{Key: key, Message: "cannot " + errors.Join(err, read.Close()).Error()}
	}
	r.helpers = append(r.helpers, h)
	go h.collect(true)
	go func() {
		h.status = h.Wait()
		close(h.done)
	}()
	return h, nil
}

func (r *run) helperNamespace() (_ *spawn.Process, err error) {
	if r.helperInit == nil {
		r.helperInit, err = r.box.StartInit()
	}
	return r.helperInit, err
}

// collect keeps the end of the output: until the pipe closes or, without
// wait, only what is there now. The pipe's end says nothing of the helper's,
// as something it left running may hold it open.
func (h *helper) collect(wait bool) {
	raw, err := h.pipe.SyscallConn()
	if err != nil {
		return
	}
	take := func(fd uintptr) (n int) {
		h.mu.Lock()
		defer h.mu.Unlock()
		var buf [64 << 10]byte // a whole pipe
		if n, _ = unix.Read(int(fd), buf[:]); n > 0 {
			h.output = append(h.output, buf[:n]...)
			h.output = h.output[max(0, len(h.output)-keptOutput):]
		}
		return n
	}
	if !wait {
		_ = raw.Control(func(fd uintptr) { take(fd) })
		return
	}
	for open := true; open; {
		err := raw.Read(func(fd uintptr) bool {
			n := take(fd)
			open = n != 0
			return n >= 0
		})
		open = open && err == nil
	}
}

func (h *helper) text(most int) string {
	h.collect(false)
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.TrimSpace(string(h.output[max(0, len(h.output)-most):]))
}

func (h *helper) failure(key, what string) error {
	if text := h.text(shownOutput); text != "" {
		what += ":\n" + text
	}
	return &probes.SetupError{Key: key, Message: what}
}

// finish waits for the helper, and reports whether it ended in time.
func (h *helper) finish(ctx context.Context, timeout time.Duration) (bool, error) {
	select {
	case <-h.done:
		return true, nil
	case <-time.After(timeout):
		return false, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

func script(text string) []string { return []string{"sh", "-c", text} }

// prepare starts the services, and then runs setup or the build.
func (r *run) prepare(ctx context.Context) error {
	for i, service := range r.plan.Services {
		key := fmt.Sprintf("services.%d", i)
		h, err := r.startHelper(key+".command", service.Command, apart)
		if err == nil && service.Ready != nil {
			err = r.awaitService(ctx, key, h, *service.Ready)
		}
		if err != nil {
			return err
		}
	}
	if r.plan.Setup == "" {
		return nil
	}
	key, timeout := "target.setup", scriptTimeout
	if r.plan.Purpose == probes.Build {
		key, timeout = "target.build", buildTimeout
	}
	h, err := r.startHelper(key, script(r.plan.Setup), apart)
	if err != nil {
		return err
	}
	switch ended, err := h.finish(ctx, timeout); {
	case err != nil:
		return err
	case !ended:
		return h.failure(key, fmt.Sprintf("%s did not end within %v", key, timeout))
	case h.status != probes.Status{}:
		return h.failure(key, fmt.Sprintf("%s failed with %v", key, h.status))
	}
	return nil
}

func (r *run) awaitService(ctx context.Context, key string, h *helper, ready probes.Watch) error {
	glob, globErr := probes.ParseGlob(r.base, ready.Path)
	line, lineErr := regexp.Compile("(?m)" + ready.Regexp)
	if err := errors.Join(globErr, lineErr); err != nil {
		return err
	}
	shows := func() bool {
		switch ready.Kind {
		case probes.File:
			return len(observe.Find(glob)) > 0
		case probes.Line:
			return line.MatchString(h.text(keptOutput))
		default:
			return traffic.Shows(ctx, ready)
		}
	}
	for deadline := time.Now().Add(serviceTimeout); !shows(); time.Sleep(time.Millisecond) {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case isClosed(h.done) && h.status != probes.Status{}: // one that ends well may have left a daemon
			return h.failure(key, fmt.Sprintf("the service ended with %v before it was ready", h.status))
		case time.Now().After(deadline):
			return h.failure(key, fmt.Sprintf("the service was not ready within %v", serviceTimeout))
		}
	}
	return nil
}

// lookAround records the leftovers and runs the check, once the target is gone.
func (r *run) lookAround(ctx context.Context) error {
	r.trial.Leftovers = map[string][]string{}
	for _, pattern := range r.plan.Leftovers {
		glob, err := probes.ParseGlob(r.base, pattern)
		if err != nil {
			return err
		}
		found := observe.Find(glob)
		r.trial.Leftovers[pattern] = append([]string{}, found[:min(len(found), maxLeftovers)]...)
	}
	if r.plan.Check == "" {
		return nil
	}
	h, err := r.startHelper("expect.check", script(r.plan.Check), stderrOnly)
	if err != nil {
		return err
	}
	ended, err := h.finish(ctx, scriptTimeout)
	r.trial.Check = &probes.Check{Command: r.plan.Check, Stderr: h.text(shownOutput)}
	switch {
	case err != nil:
		return err
	case !ended:
		r.trial.Check.Problem = fmt.Sprintf("the check did not end within %v", scriptTimeout)
	case couldNotRun(h.status):
		return h.failure("expect.check", "the check could not be run")
	default:
		r.trial.Check.Status = h.status
	}
	return nil
}

// couldNotRun knows the statuses by which sh says so.
func couldNotRun(s probes.Status) bool { return s.Code == 126 || s.Code == 127 }

func (r *run) stopHelpers() {
	if r.helperInit != nil {
		r.helperInit.Signal(unix.SIGKILL)
	}
	for _, h := range r.helpers {
		<-h.done
		_ = h.pipe.Close() // nothing more is wanted from it
	}
	for _, spinner := range r.spinners {
		spinner.Wait()
	}
	if r.helperInit != nil {
		r.helperInit.Wait() // returns only after all others in its namespace are reaped
	}
}
