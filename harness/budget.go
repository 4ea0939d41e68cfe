package harness

import (
	"context"
	"errors"
	"sync"
	"time"
)

// A side's budget covers all of its sweep. Trials are no longer started once they might not end
// within it, and any that is still under way at its end is abandoned.

// errOverBudget is the cause with which a context ends whose time is spent.
var errOverBudget = errors.New("the budget ran out")

// The shares of a budget, as divisors.
const (
	openingShare = 5 // the most that is taken off for getting the sides ready, which can be a build
	profileShare = 3 // the longest that one profile lists for
	casesShare   = 4 // the most that is kept for picking and replaying
	marginShare  = 25
)

// budget is the time of one side's sweep.
type budget struct {
	whole time.Duration
	began time.Time
}

// newBudget begins one, of which getting ready has taken some already.
func newBudget(whole, opening time.Duration) budget {
	return budget{whole: whole, began: time.Now().Add(-min(opening, whole/openingShare))}
}

func (b budget) spent() time.Duration { return time.Since(b.began) }
func (b budget) left() time.Duration  { return b.whole - b.spent() }

// bound returns a context that ends with the budget.
func (b budget) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, b.left(), errOverBudget)
}

// allows reports whether some work is likely to end in time.
func (b budget) allows(work time.Duration) bool { return b.left() > work+b.whole/marginShare }

// share returns a budget of its own for some of the time that is left.
func (b budget) share(whole time.Duration) budget {
	return budget{whole: min(whole, b.left()), began: time.Now()}
}

func unlessOverBudget(err error) error {
	if errors.Is(err, errOverBudget) {
		return nil
	}
	return err
}

// pace is how long a trial at a point usually takes, a hang aside. It is safe for concurrent use.
type pace struct {
	mu    sync.Mutex
	usual time.Duration
}

func (p *pace) add(took time.Duration) {
	const memory = 4 // about so many trials count
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.usual == 0 {
		p.usual = took
	}
	p.usual += (took - p.usual) / memory
}

// of returns the time for so many trials in a row.
func (p *pace) of(trials int) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.usual * time.Duration(trials)
}
