//go:build linux

// Package work sets the ids that were accepted against those that were kept.
//
// That is done in the probe, since a trial can have far more ids than are worth storing. It
// takes time in proportion to their number. Only those that were lost or doubled get a history.
package work

import (
	"context"
	"strconv"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/wire"
)

// mostListed bounds the ids of each kind, lost and doubled, that are listed.
const mostListed = 10

// Setting is what an account needs of its trial.
type Setting struct {
	// Start starts a command beside the programs, or within the one that is named.
	Start func(command helper.Command, in string) (*helper.Helper, error)
	Base  string // where relative paths start
	// IDOf returns an id, found in a text, in the form that events have it in.
	IDOf func(captured, text string) string
	// LastSent returns the highest id that the load has handed out.
	LastSent func() int
}

// Account is the work of one trial. It belongs to the sandbox's first thread.
type Account struct {
	Setting
	spec     wire.Work
	accepted tally
	kept     tally
	atLaunch tally // the ids that were accepted by then
	seeds    tally // and those that were kept
	served   []ledger.Served
	// fixed is set once no further id counts as accepted.
	fixed *probes.IDs
}

// tally counts ids, and keeps the order in which they first came.
type tally struct {
	order []string
	times map[string]int
	// rewritten has those whose marker was written again within a life.
	rewritten map[string]bool
}

func newTally() tally { return tally{times: map[string]int{}, rewritten: map[string]bool{}} }

func (t *tally) add(ids ...string) {
	if len(t.order) == 0 { // to grow by steps would leave as much garbage again
		t.order, t.times = make([]string, 0, len(ids)), make(map[string]int, len(ids))
	}
	for _, id := range ids {
		t.times[id]++
		if t.times[id] == 1 {
			t.order = append(t.order, id)
		}
	}
}

// Open begins an account just before the launch. What is accepted by then stays so, though the
// target may take it from where it was read. A command that fails now has nothing to say yet.
func Open(ctx context.Context, spec wire.Work, setting Setting) (*Account, error) {
	a := &Account{Setting: setting, spec: spec, accepted: newTally(), kept: newTally()}
	return a, a.takeStock(ctx, false)
}

// OpenWithin does so for the commands that run within a program, once that is up.
func (a *Account) OpenWithin(ctx context.Context) error { return a.takeStock(ctx, true) }

func (a *Account) takeStock(ctx context.Context, within bool) error {
	if (a.spec.Accepted.In != "") == within {
		ids, _, err := a.read(ctx, a.spec.Accepted)
		if err != nil {
			return err
		}
		a.accepted.add(ids...)
		a.atLaunch.add(ids...)
	}
	if (a.spec.Kept.In != "") != within || a.spec.Unseeded && !within {
		return nil
	}
	ids, _, err := a.read(ctx, a.spec.Kept)
	a.seeds.add(ids...)
	return err
}

// Fix reads the accepted ids for the last time. Programs that run on may accept more, which they cannot have kept yet.
func (a *Account) Fix(ctx context.Context, events []probes.Event, served []ledger.Served) error {
	a.served = served
	accepted, err := a.collect(ctx, a.spec.Accepted, events, &a.accepted)
	a.fixed = &accepted
	return err
}

// Read returns the account as it stands, and leaves it open.
func (a *Account) Read(ctx context.Context, events []probes.Event, served []ledger.Served) (_ *probes.Work, err error) {
	now := *a
	if now.fixed == nil {
		now.accepted = newTally()
		now.accepted.add(a.accepted.order...)
		if err := now.Fix(ctx, events, served); err != nil {
			return nil, err
		}
	}
	now.kept = newTally()
	record := &probes.Work{Accepted: *now.fixed}
	if record.Kept, err = now.collect(ctx, a.spec.Kept, events, &now.kept); err != nil {
		return nil, err
	}
	if record.Kept.From != "" && record.Kept.Problem == "" {
		now.compare(record)
		now.addHistories(record.Items, events)
	}
	return record, nil
}

// SoFar is [Account.Read] for a wait. If the kept ids cannot be read, all count as lost: there may be none yet.
func (a *Account) SoFar(ctx context.Context, events []probes.Event, served []ledger.Served) (*probes.Work, error) {
	work, err := a.Read(ctx, events, served)
	if err == nil && work.Kept.Problem != "" {
		work.Lost = work.Accepted.Count
	}
	return work, err
}

// Close reads the rest, once no life is left, and puts the account into the trial. A deploy has put it there already.
func (a *Account) Close(ctx context.Context, trial *probes.Trial, served []ledger.Served) (err error) {
	if a.fixed == nil {
		if err = a.Fix(ctx, trial.Events, served); err == nil {
			trial.Work, err = a.Read(ctx, trial.Events, served)
		}
	}
	if err == nil {
		thin(trial, trial.Work.Items)
	}
	return err
}

// Accepted returns the accepted ids, in the order in which they came.
func (a *Account) Accepted() []string { return a.accepted.order }

func (a *Account) collect(ctx context.Context, source wire.IDs, events []probes.Event, into *tally) (probes.IDs, error) {
	if source.Served {
		for _, request := range a.served {
			into.add(a.idOfRequest(request.ID))
		}
	}
	if source.Events != "" {
		into.addEvents(events, source)
	}
	ids, problem, err := a.read(ctx, source)
	into.add(ids...)
	return probes.IDs{From: source.String(), Count: len(into.order), Problem: problem}, err
}

func (a *Account) idOfRequest(number int) string {
	id := strconv.Itoa(number)
	return a.IDOf(id, id)
}

// addEvents counts one for each marker. A marker that is written again counts again only if that
// is in a later life, where it cannot be the same piece of work.
func (t *tally) addEvents(events []probes.Event, source wire.IDs) {
	type opening struct {
		file   string
		number int
	}
	counted := map[opening]bool{}
	lastLife := map[string]int{}
	for _, e := range events {
		if e.Name != source.Events || e.ID == "" {
			continue
		}
		// However often a changed file is written to before it is closed, that is one marker.
		here := opening{e.Text, e.Opening}
		if source.Merges && counted[here] {
			continue
		}
		counted[here] = source.Merges
		if e.Rewritten && t.times[e.ID] > 0 && lastLife[e.ID] == e.Life {
			t.rewritten[e.ID] = true
		} else {
			t.add(e.ID)
		}
		lastLife[e.ID] = e.Life
	}
}
