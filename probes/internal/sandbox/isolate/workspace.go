//go:build linux

// Package isolate gives each trial its own files, network and processes.
package isolate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// Scratch is the probe's private tmpfs. It covers a folder that every system
// has, in the probe's own mount namespace, so the host has nothing to clean up.
const Scratch = "/dev/shm"

// Folders under Scratch.
const (
	filesDir  = "files"  // the target's folder, as uploaded
	mountsDir = "mounts" // one read-only entry for each of the workspace's mounts
	builtDir  = "built"  // what the sandbox with [Options.KeepRoot] left outside the target's folder
	imagesDir = "images" // the root of each image that a rootfs has
	procDir   = "proc"   // one whose settings can be written, as the engine's cannot
	devDir    = "dev"
	trialDir  = "trial" // each trial mounts its own tmpfs here
)

// Workspace holds what every trial is made from. It is safe for concurrent use.
type Workspace struct {
	wire.Workspace
	Proc     proc.FS  // the probe's own
	Inodes   []uint64 // of each mount's source
	Null     int      // an open /dev/null
	Redactor secrets.Redactor

	listed        func() listing // once all is built, and from a working folder of Scratch
	user          User
	limits        map[int]unix.Rlimit // those that differ from the probe's
	userNamespace bool
	pidNamespace  int
	hosts, resolv []byte
	spare         chan firstThread    // has at most one, with a network of its own
	settings      func() (int, error) // opens procDir, once
	parentNetwork func() (int, error) // makes the one that all others are made from, once
}

// Open prepares the probe's mount namespace. It must be called once.
func Open(spec wire.Workspace) (*Workspace, error) {
	w := &Workspace{Workspace: spec, spare: make(chan firstThread, 1), userNamespace: inUserNamespace(), limits: limitsFor(spec.Limits)}
	w.Redactor = spec.Secrets.Redactor()
	w.listed = sync.OnceValue(listFiles)
	w.settings, w.parentNetwork = sync.OnceValues(openSettings), sync.OnceValues(w.openParentNetwork)
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, err
	}
	if spec.NoIOUring {
		if err := refuseIOUring(); err != nil {
			return nil, err
		}
	}
	// In the local runtime /proc is still the host's, with the host's pids.
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		if err := mount("proc", "/proc", "proc", plainData, ""); err != nil {
			return nil, err
		}
	}
	var err error
	if w.Proc, err = proc.Open(); err != nil {
		return nil, err
	}
	if w.pidNamespace, err = unix.Open("/proc/self/ns/pid", unix.O_CLOEXEC, 0); err != nil {
		return nil, fmt.Errorf("open the PID namespace: %w", err)
	}
	if w.Null, err = unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err != nil {
		return nil, fmt.Errorf("open %s: %w", os.DevNull, err)
	}
	if w.user, err = targetsUser(spec); err != nil {
		return nil, &wire.Refusal{Key: "target.user", Message: err.Error()}
	}
	w.hosts, _ = os.ReadFile("/etc/hosts") // either may be missing
	w.resolv, _ = os.ReadFile("/etc/resolv.conf")

	// Sources are opened first, as the scratch tmpfs may cover them.
	sources := make([]*os.File, len(spec.Mounts))
	w.Inodes = make([]uint64, len(spec.Mounts))
	for i, m := range spec.Mounts {
		if m.Source == "" {
			continue
		}
		if sources[i], err = os.OpenFile(m.Source, unix.O_PATH, 0); err != nil {
			return nil, err
		}
		defer sources[i].Close()
		var stat unix.Stat_t
		if err := unix.Fstat(int(sources[i].Fd()), &stat); err != nil {
			return nil, fmt.Errorf("inspect %s: %w", m.Path, err)
		}
		w.Inodes[i] = stat.Ino
	}
	if err := w.furnish(sources); err != nil {
		return nil, err
	}
	return w, w.borrowImages()
}

// limitsFor returns the caller's limits, as far as the probe can grant them.
func limitsFor(callers map[int]wire.Limit) map[int]unix.Rlimit {
	limits := map[int]unix.Rlimit{}
	for resource, asked := range callers {
		var own unix.Rlimit
		if unix.Getrlimit(resource, &own) != nil {
			continue // the caller's kernel is newer
		}
		if granted := (unix.Rlimit{Cur: min(asked.Soft, own.Max), Max: min(asked.Hard, own.Max)}); granted != own {
			limits[resource] = granted
		}
	}
	limits[unix.RLIMIT_CORE] = unix.Rlimit{} // the host may collect core dumps
	return limits
}

func inUserNamespace() bool {
	uids, _ := os.ReadFile("/proc/self/uid_map")
	return !slices.Equal(strings.Fields(string(uids)), []string{"0", "0", "4294967295"})
}

func (w *Workspace) furnish(sources []*os.File) error {
	if err := mount("tmpfs", Scratch, "tmpfs", unix.MS_NOSUID, "mode=755,nr_inodes=0"); err != nil {
		return err
	}
	if err := os.Chdir(Scratch); err != nil {
		return err
	}
	for _, dir := range []string{filesDir, mountsDir, trialDir, devDir + "/pts", devDir + "/shm"} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	if len(w.Roots) > 0 {
		if err := os.Mkdir("."+paths.Programs, 0o755); err != nil {
			return err
		}
	}
	for i, source := range sources {
		if source == nil {
			continue
		}
		if err := bindReadOnly(fmt.Sprintf("/proc/self/fd/%d", source.Fd()), mountPoint(i)); err != nil {
			return fmt.Errorf("mount %s: %w", w.Mounts[i].Path, err)
		}
	}
	var errs []error
	for _, device := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		errs = append(errs, bind("/dev/"+device, filepath.Join(devDir, device)))
	}
	for name, target := range map[string]string{
		"fd":     "/proc/self/fd",
		"stdin":  "/proc/self/fd/0",
		"stdout": "/proc/self/fd/1",
		"stderr": "/proc/self/fd/2",
		"ptmx":   "pts/ptmx",
	} {
		errs = append(errs, os.Symlink(target, filepath.Join(devDir, name)))
	}
	return errors.Join(append(errs, w.Own(filesDir))...)
}

// Provide puts a file of the probe's into the /dev of every trial.
func (w *Workspace) Provide(file, content string) error {
	file = filepath.Join(Scratch, devDir, filepath.Base(file))
	return errors.Join(os.WriteFile(file, []byte(content), 0o644), os.Chmod(file, 0o644)) // whatever the umask
}

func mountPoint(i int) string { return filepath.Join(mountsDir, strconv.Itoa(i)) }

// Own gives path to the target's user.
func (w *Workspace) Own(path string) error { return os.Lchown(path, w.user.uid, w.user.gid) }

// WithHome returns the shell with HOME set to the user's, if it has none.
func (w *Workspace) WithHome(shell wire.Shell) wire.Shell {
	if environ.Get(shell.Env, "HOME") == "" {
		shell.Env = slices.Concat(shell.Env, []string{"HOME=" + w.user.home})
	}
	return shell
}
