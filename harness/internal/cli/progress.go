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
	isBrief  bool // it has many short stages, whose ends are not worth a line
	isQuiet  bool // a script has thrown the report away, and so wants only the exit code

	mu       sync.Mutex
	bar      *progressbar.ProgressBar
	now      harness.Progress
	trials   int         // of all stages
	nextLine *time.Timer // it fires even if no trial ends, so that a slow stage is never silent
}

func newProgress(a *app) *progress {
	p := &progress{app: a, terminal: isTerminal(a.stderr) && os.Getenv("CI") == ""}
	p.isQuiet = !p.terminal && isDiscarded(a.stdout)
	p.nextLine = time.AfterFunc(lineEvery, p.remind)
	return p
}

func (p *progress) update(now harness.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now = now
	if now.Done > 0 {
		p.trials++
		p.app.patience.ask(toReport + time.Duration(p.trials)*toJudgeOne)
	}
	switch {
	case now.Total == 0:
	case now.Done == 0 && p.terminal:
		p.erase()
		p.bar = progressbar.NewOptions(now.Total, progressbar.OptionSetWriter(p.app.stderr),
			progressbar.OptionSetDescription(now.Stage), progressbar.OptionShowCount(),
			progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(redrawEvery),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionSetWidth(24), progressbar.OptionSetRenderBlankState(true))
	case p.terminal:
		p.bar.ChangeMax(now.Total)
		p.bar.Describe(now.Stage + violatedSoFar(now) + timeLeft(now))
		_ = p.bar.Set(now.Done) // a broken terminal must not end the run
	case p.isBrief:
	case now.Done == 0:
		p.nextLine.Reset(lineEvery)
	case now.Done == now.Total:
		p.sayLine()
	}
}

func violatedSoFar(now harness.Progress) string {
	if now.Violated == 0 {
		return ""
	}
	return fmt.Sprintf(", %d violated", now.Violated)
}

func timeLeft(now harness.Progress) string {
	if now.Left < time.Second {
		return ""
	}
	return fmt.Sprintf(", about %v left", now.Left.Round(time.Second))
}

func (p *progress) remind() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.terminal && p.now.Done < p.now.Total {
		p.sayLine()
		p.nextLine.Reset(lineEvery)
	}
	if p.isBrief {
		p.nextLine.Reset(3 * lineEvery)
	}
}

func (p *progress) sayLine() {
	if p.isQuiet {
		return
	}
	p.app.say(fmt.Sprintf("%s: %d of %d%s%s", p.now.Stage, p.now.Done, p.now.Total, violatedSoFar(p.now), timeLeft(p.now)))
}

func (p *progress) log(message string) { p.apart(func() { p.app.say(message) }) }

// apart writes something where the bar was.
func (p *progress) apart(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	write()
}

// clear ends the showing of progress.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now = harness.Progress{}
	p.erase()
}

func (p *progress) erase() {
	if p.bar != nil {
		_ = p.bar.Clear() // as in update
	}
}
