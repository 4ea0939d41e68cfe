//go:build linux

package work

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
)

const (
	mostNotes = 12 // of one id
	// Of the events that only the account needs, so many of each name and life are stored from
	// their beginning, and as many from their end.
	storedAtEachEnd = 200
)

// addHistories tells, of each listed id, all that was seen of it.
func (a *Account) addHistories(items []probes.Item, events []probes.Event) {
	notes := map[string][]probes.Note{}
	for _, item := range items {
		notes[item.ID] = nil
	}
	note := func(id string, life int, at time.Duration, text string) {
		if known, listed := notes[id]; listed && len(known) < mostNotes {
			notes[id] = append(known, probes.Note{At: &at, Life: life, Text: text})
		}
	}
	for _, request := range a.served {
		id := a.idOfRequest(request.ID)
		note(id, 0, request.Sent, "its request was sent")
		note(id, 0, request.Ended, fmt.Sprintf("its request was served, with %d", request.Status))
	}
	for _, e := range events {
		if e.ID != "" {
			note(e.ID, e.Life, e.At, fmt.Sprintf("%s: %s", e.Name, naming.Relative(e.Text, a.Base)))
		}
	}
	for i, item := range items {
		timed := notes[item.ID]
		slices.SortStableFunc(timed, func(x, y probes.Note) int { return cmp.Compare(*x.At, *y.At) })
		items[i].History = slices.Concat(a.beginningOf(item), timed, a.endOf(item))
	}
}

func (a *Account) beginningOf(item probes.Item) []probes.Note {
	switch source := a.spec.Accepted; {
	case a.atLaunch.times[item.ID] > 0:
		return []probes.Note{{Text: "accepted before the launch, by " + source.String()}}
	case source.Command != "" && a.accepted.times[item.ID] > 0:
		return []probes.Note{{Text: "accepted, by " + source.String()}}
	default:
		return nil
	}
}

func (a *Account) endOf(item probes.Item) []probes.Note {
	if item.Kept == 0 {
		return []probes.Note{{Text: "at the end, missing from " + a.spec.Kept.String()}}
	}
	return []probes.Note{{Text: fmt.Sprintf("at the end, %d times in %s", item.Kept, a.spec.Kept)}}
}

// thin drops most of the events that only the account needed.
func thin(trial *probes.Trial, items []probes.Item) {
	type kind struct {
		name probes.Name
		life int
	}
	listed := map[string]bool{}
	for _, item := range items {
		listed[item.ID] = true
	}
	total := map[kind]int{}
	for _, e := range trial.Events {
		total[kind{e.Name, e.Life}]++
	}
	passed := map[kind]int{}
	trial.Events = slices.DeleteFunc(trial.Events, func(e probes.Event) bool {
		k := kind{e.Name, e.Life}
		passed[k]++
		inTheMiddle := passed[k] > storedAtEachEnd && total[k]-passed[k] >= storedAtEachEnd
		return (e.Name == probes.Accepted || e.Name == probes.Kept) && inTheMiddle && !listed[e.ID]
	})
}
