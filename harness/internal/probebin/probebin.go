// Package probebin provides the static probe for an architecture.
//
// `make` builds the probes into the harness. A plain `go install`, or an import
// of the harness, cannot run that step; but it does bring the probe's source,
// and means that Go is at hand. Then the probe is compiled on first use, and
// cached. Both kinds are named by the source's digest, so neither can be stale.
package probebin

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/racewindow/racewindow/harness/internal/scratch"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/limited"
)

// built has the probes as they are: to unpack one would take longer than twenty trials.
//
//go:embed built
var built embed.FS

// Architectures are those that the probe is written for.
var Architectures = []string{"amd64", "arm64"}

// Digest identifies the source. It leaves out the specs, so that changing one does not call for another probe.
var Digest = sync.OnceValue(func() string {
	sum := sha256.New()
	// Embedded files cannot fail to be read.
	_ = fs.WalkDir(probes.Source, ".", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && !strings.HasSuffix(path, "_test.go") {
			content, _ := probes.Source.ReadFile(path)
			fmt.Fprintf(sum, "%s %d ", path, len(content))
			sum.Write(content)
		}
		return nil
	})
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
})

// Name is the file name of the probe that this source gives.
func Name(arch string) string { return fmt.Sprintf("probe-%s-%s", arch, Digest()) }

var (
	mu     sync.Mutex
	loaded = map[string][]byte{}
)

// Get returns the probe. It calls compiling first if that will take a while.
func Get(ctx context.Context, arch string, compiling func()) (probe []byte, err error) {
	mu.Lock()
	defer mu.Unlock()
	if loaded[arch] == nil {
		loaded[arch], err = load(ctx, arch, compiling)
	}
	return loaded[arch], err
}

func load(ctx context.Context, arch string, compiling func()) ([]byte, error) {
	if !slices.Contains(Architectures, arch) {
		return nil, fmt.Errorf("the probe runs on amd64 and arm64, not on %s", arch)
	}
	if probe, err := built.ReadFile("built/" + Name(arch)); err == nil {
		return probe, nil
	}
	cache, cacheErr := os.UserCacheDir()
	cached := filepath.Join(cache, "racewindow", Name(arch))
	if probe, err := os.ReadFile(cached); cacheErr == nil && err == nil {
		return probe, nil
	}
	compiling()
	probe, err := Compile(ctx, arch)
	if err == nil && cacheErr == nil && os.MkdirAll(filepath.Dir(cached), 0o700) == nil {
		_ = renameio.WriteFile(cached, probe, 0o600) // without a cache it is only compiled again
	}
	return probe, err
}

// Compile builds the probe from the embedded source.
func Compile(ctx context.Context, arch string) (_ []byte, err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, errors.New("this racewindow was built without its probe, and there is no go on PATH to compile one; " +
			"put Go on PATH for one run, or use a release archive")
	}
	work, err := scratch.New()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, work.Remove()) }()
	folder := filepath.Join(work.Path, "probes")
	if err := errors.Join(os.CopyFS(folder, probes.Source),
		os.Symlink(filepath.Join(folder, "probe.mod"), filepath.Join(work.Path, "go.mod")),
		os.Symlink(filepath.Join(folder, "probe.sum"), filepath.Join(work.Path, "go.sum"))); err != nil {
		return nil, fmt.Errorf("unpack the probe's source: %w", err)
	}
	build := exec.CommandContext(ctx, "go", "build",
		"-mod=readonly", "-buildvcs=false", "-trimpath", "-ldflags=-s -w",
		"-o", "probe", "./probes/cmd/racewindow-probe")
	build.Dir = work.Path
	build.Env = append(os.Environ(),
		"CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch, "GOFLAGS=-buildmode=exe", "GOWORK=off", "GOTMPDIR="+work.Path)
	var output limited.Tail
	build.Stdout, build.Stderr = &output, &output
	build.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that its compilers end with it
	build.Cancel = func() error { return syscall.Kill(-build.Process.Pid, syscall.SIGKILL) }
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("compile the probe: %w\n%s", err, &output)
	}
	return os.ReadFile(filepath.Join(work.Path, "probe"))
}
