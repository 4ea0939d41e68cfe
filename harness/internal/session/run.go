package session

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/local"
	"github.com/racewindow/racewindow/harness/internal/scratch"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/probes/wire/environ"
)

// run is what the sides of one run share. It is safe for concurrent use once its runtime is chosen.
type run struct {
	Config
	inputs       Inputs
	written      compile.Scenario // for no side
	engine       *engine.Engine
	scratch      func() (*scratch.Dir, error)
	usedScratch  atomic.Bool
	interception interception
	// prefersLocal is set while the local runtime is still to be tried before a bare image.
	prefersLocal bool

	mu       sync.Mutex
	warnings []string
}

func newRun(config Config) *run {
	r := &run{Config: config, written: compile.Of(config.Scenario)}
	r.scratch = sync.OnceValues(func() (*scratch.Dir, error) {
		r.usedScratch.Store(true)
		return scratch.New()
	})
	return r
}

// Arch returns the architecture that trials run on.
func (r *run) Arch() string {
	if r.Runtime == Docker {
		return r.engine.Arch
	}
	return runtime.GOARCH
}

// sameKernel reports whether the host's programs stand a chance of being usable.
func (r *run) sameKernel() bool { return r.Runtime == Local || r.engine.Kernel == local.Kernel() }

// Warn reports something now, and keeps it for the report.
func (r *run) Warn(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.warnings, message) {
		r.warnings = append(r.warnings, message)
		r.Log(message)
	}
}

// Warnings returns all warnings so far.
func (r *run) Warnings() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.warnings)
}

func (r *run) hostEnvironment() []string {
	return environ.Merge([]string{"PATH=" + cmp.Or(os.Getenv("PATH"), defaultPath)}, r.inputs.Env)
}
