// Package turn keeps the clients from crowding out the threads that signal and take the time.
//
// Go has no priorities, and an ordinary user gets none from the kernel. A thread that wakes waits
// behind every goroutine that computes: for one of the runtime's processors, for a core, and for
// each lock. So a client's goroutine computes only in its turn, and few have one at once, however
// many clients and trials the probe has. It gives its turn up for as long as it waits for anything.
package turn

import (
	"runtime"
	"sync"
	"time"
)

const (
	// mostAtOnce leaves most of the runtime's processors free on any machine.
	mostAtOnce = 8
	// Operations that are under way go first, so that their times are the server's and not ours.
	// One turn in so many goes to a new one all the same, or endless streams would keep it out.
	newOneIn = 8
	// Slice is how long a turn should last, if others are waiting.
	Slice = time.Millisecond
)

// AtOnce is how many turns there are.
var AtOnce = min(max(2, runtime.NumCPU()/2), mostAtOnce)

// waiters are served in the order in which they came.
type waiters []chan struct{}

var (
	mu            sync.Mutex // guards the rest
	taken         int
	fresh, resume waiters
	handedOn      int
)

// Take waits for the turn in which to begin an operation, or to go on with one that has had its share.
func Take() { take(&fresh) }

// Resume goes ahead of those.
func Resume() { take(&resume) }

func take(queue *waiters) {
	mu.Lock()
	if taken < AtOnce {
		taken++
		mu.Unlock()
		return
	}
	granted := make(chan struct{})
	*queue = append(*queue, granted)
	mu.Unlock()
	<-granted
}

// Give ends the caller's turn.
func Give() {
	mu.Lock()
	defer mu.Unlock()
	queue := &resume
	if handedOn++; len(resume) == 0 || handedOn%newOneIn == 0 && len(fresh) > 0 {
		queue = &fresh
	}
	if len(*queue) == 0 {
		taken--
		return
	}
	close((*queue)[0])
	*queue = (*queue)[1:]
}

// Without gives the caller's turn up for the length of a wait.
func Without(wait func()) {
	Give()
	defer Resume()
	wait()
}

// brief has room for the calls that are made by [Briefly] with no turn.
var brief = make(chan struct{}, mostAtOnce)

// Briefly is for a call that must not be put off, and that seldom waits for long. So that
// they cannot pile up, all but a few keep their turn, for up to a [Slice].
func Briefly(call func()) {
	select {
	case brief <- struct{}{}:
		Without(func() {
			call()
			<-brief
		})
	default:
		overdue := time.AfterFunc(Slice, Give)
		call()
		if !overdue.Stop() {
			Resume()
		}
	}
}
