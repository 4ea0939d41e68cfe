package harness

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// Progress is how far a stage of a run is. Until Done reaches Total, Violated is
// provisional: a later trial can show that the evidence of earlier ones was buffered.
// The last Progress of a stage has the count that the report has.
type Progress struct {
	Stage                 string
	Done, Total, Violated int
	// Left is about how long the stage will still take. It is 0 if that is not known.
	Left time.Duration
}

// progress tells the caller how a run goes. It is safe for concurrent use, and makes one
// call at a time.
type progress struct {
	tell func(Progress)
	log  func(string)
	// isResumed is set if its counts lack the trials that were made before.
	isResumed bool

	mu  sync.Mutex
	now Progress

	began    time.Time // the stage
	deadline time.Time // zero for none
}

// endBy says that no stage outlasts a time.
func (p *progress) endBy(deadline time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.deadline = deadline
}

// begin begins a stage. The side is empty if the stage is of all sides.
func (p *progress) begin(stage, side string, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now = Progress{Stage: strings.TrimSpace(stage + " " + side), Total: total}
	p.began = time.Now()
	p.tell(p.now)
}

// extend adds trials to the stage.
func (p *progress) extend(more int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now.Total += more
}

// count counts a finished trial. The last of a stage is told of only by settle.
func (p *progress) count(violated bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now.Done++
	if violated {
		p.now.Violated++
	}
	p.now.Left = max(0, time.Since(p.began)*time.Duration(p.now.Total-p.now.Done)/time.Duration(p.now.Done))
	if !p.deadline.IsZero() {
		p.now.Left = min(p.now.Left, max(0, time.Until(p.deadline)))
	}
	if p.now.Done < p.now.Total {
		p.tell(p.now)
	}
}

// settle ends a stage with the number of violated trials that the analysis came to.
func (p *progress) settle(violated int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	revised := violated != p.now.Violated
	if revised && !p.isResumed {
		p.log(fmt.Sprintf("judged in the light of the whole run, the count of violated trials is %d, not %d",
			violated, p.now.Violated))
	}
	p.now.Violated = violated
	if finished := p.now.Done == p.now.Total; p.now.Done > 0 && (finished || revised) {
		p.tell(p.now)
	}
}

// say logs a message from a trial's goroutine.
func (p *progress) say(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log(message)
}
