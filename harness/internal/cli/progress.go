package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/racewindow/racewindow/harness"
)

const (
	redrawEvery = 100 * time.Millisecond
	lineEvery   = 5 * time.Second
)

// progress shows a bar on a terminal, and elsewhere a plain line now and then.
type progress struct {
	app      *app
	terminal bool

	mu       sync.Mutex
	bar      *progressbar.ProgressBar
	lastLine time.Time
}

func newProgress(a *app) *progress {
	return &progress{app: a, terminal: isTerminal(a.stderr) && os.Getenv("CI") == ""}
}

func (p *progress) update(now harness.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case now.Total == 0:
	case now.Done == 0 && p.terminal:
		p.erase()
		p.bar = progressbar.NewOptions(now.Total, progressbar.OptionSetWriter(p.app.stderr), progressbar.OptionSetDescription(now.Stage),
			progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(redrawEvery),
			progressbar.OptionSetWidth(24), progressbar.OptionSetRenderBlankState(true))
	case p.terminal:
		p.bar.Describe(fmt.Sprintf("%s, %d violated", now.Stage, now.Violated))
		_ = p.bar.Set(now.Done) // a broken terminal must not end the run
	case now.Done == 0:
		p.lastLine = time.Now()
	case now.Done == now.Total || time.Since(p.lastLine) > lineEvery:
		p.lastLine = time.Now()
		p.app.say(fmt.Sprintf("%s: %d of %d, %d violated", now.Stage, now.Done, now.Total, now.Violated))
	}
}

func (p *progress) log(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.app.say(message)
}

func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

func (p *progress) erase() {
	if p.bar != nil {
		_ = p.bar.Clear() // as in update
	}
}
