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
	Helpers *helper.Group
	Base    string // where relative paths start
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
	ids, _, err := a.read(ctx, spec.Accepted)
	a.accepted.add(ids...)
	a.atLaunch.add(ids...)
	if err == nil && !spec.Unseeded {
		ids, _, err = a.read(ctx, spec.Kept)
		a.seeds.add(ids...)
	}
	return a, err
}

// Close reads the rest, once no life is left, and puts the account into the trial.
func (a *Account) Close(ctx context.Context, trial *probes.Trial, served []ledger.Served) (err error) {
	a.served = served
	record := &probes.Work{}
	if record.Accepted, err = a.collect(ctx, a.spec.Accepted, trial, &a.accepted); err != nil {
		return err
	}
	if record.Kept, err = a.collect(ctx, a.spec.Kept, trial, &a.kept); err != nil {
		return err
	}
	if record.Kept.From != "" && record.Kept.Problem == "" {
		a.compare(record)
		a.addHistories(record.Items, trial)
	}
	trial.Work = record
	thin(trial, record.Items)
	return nil
}

// SoFar returns the account as it stands, and leaves it as it is. If the kept ids cannot be read, all
// count as lost: there may be none yet.
func (a *Account) SoFar(ctx context.Context, events []probes.Event, served []ledger.Served) (*probes.Work, error) {
	sofar := *a
	sofar.accepted = newTally()
	sofar.accepted.add(a.accepted.order...)
	sofar.kept = newTally()
	trial := &probes.Trial{Events: events}
	if err := sofar.Close(ctx, trial, served); err != nil {
		return nil, err
	}
	if trial.Work.Kept.Problem != "" {
		trial.Work.Lost = trial.Work.Accepted.Count
	}
	return trial.Work, nil
}

// Accepted returns the accepted ids, in the order in which they came.
func (a *Account) Accepted() []string { return a.accepted.order }

func (a *Account) collect(ctx context.Context, source wire.IDs, trial *probes.Trial, into *tally) (probes.IDs, error) {
	if source.Served {
		for _, request := range a.served {
			into.add(a.idOfRequest(request.ID))
		}
	}
	if source.Events != "" {
		into.addEvents(trial.Events, source)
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
