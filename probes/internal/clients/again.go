//go:build linux

package clients

import (
	"context"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/pace"
)

// This file has the clients call a second life, and gives out ids that no life has had.

// The pause between two calls doubles from the first to the longest.
const (
	firstPause   = 5 * time.Millisecond
	longestPause = 200 * time.Millisecond
)

// LastID returns the highest id that has been handed out or passed over.
func (all *All) LastID() int { return int(all.lastID.Load()) }

// SkipIDs has the ids begin after this one. It comes before the clients start.
func (all *All) SkipIDs(last int) { all.lastID.Store(int64(last)) }

// CallAgain comes after [All.Finish], which has made the record first. It sends the request of the
// client at a place in the plan until that is answered as it was before the stop, and then returns
// nil. If the context ends or the program goes, it returns what became of the last request.
func (all *All) CallAgain(ctx context.Context, place int, backend Backend, first probes.Client) (*probes.Fate, error) {
	all.diverted.Store(0)
	setting, err := all.Setting(backend)
	if err != nil {
		return nil, err
	}
	spec := all.plan.Clients[place]
	speaker, err := pace.NewSpeaker(spec, setting)
	if err != nil {
		return nil, err
	}
	if countsAsAccepted(all.plan, *spec.Calls) {
		speaker.Ledger.KeepServed()
		all.accepting = append(all.accepting, speaker.Ledger)
	}
	last := &probes.Fate{Answer: probes.Unsure}
	for pause := firstPause; ctx.Err() == nil && !backend.Gone(); pause = min(2*pause, longestPause) {
		result, served := callOnce(ctx, speaker)
		if served || isUsual(result, first) {
			return nil, nil
		}
		if ctx.Err() == nil {
			last = &probes.Fate{Answer: result.Answer, Status: result.Status, Code: result.Code}
		}
		time.Sleep(pause)
	}
	return last, nil
}

// callOnce hangs up on a stream as soon as that has opened.
func callOnce(ctx context.Context, speaker *pace.Speaker) (result ledger.Result, served bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan ledger.Result, 1)
	go func() { ended <- speaker.CallOnce(ctx) }()
	select {
	case result = <-ended:
		return result, result.Answer == probes.Served
	case <-speaker.Ledger.Admitted():
		served = true
	case <-ctx.Done():
	}
	cancel()
	speaker.Ledger.Abandon()
	speaker.Links.Shut()
	return <-ended, served
}

// isUsual reports whether the first life, once it was up, gave that answer more often than it served:
// as one does that refuses to make the same record twice.
func isUsual(result ledger.Result, first probes.Client) bool {
	lead := 0
	for _, tally := range first.Tallies {
		switch {
		case tally.Timing != probes.Earlier:
		case tally.Answer == probes.Served:
			lead -= tally.Count
		case tally.Last > first.FirstServed && tally.Answer == probes.Errored && tally.Status == result.Status && tally.Code == result.Code:
			lead += tally.Count
		}
	}
	return lead > 0
}
