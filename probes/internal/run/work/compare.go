//go:build linux

package work

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/racewindow/racewindow/probes"
)

// This file counts what was lost and doubled, and leaves out what was so before the launch.

// highestSkipped bounds the ids that the load passes over, so that its own still fit 32 bits.
const highestSkipped = 1 << 30

// IsSeeded reports whether any id was kept before the launch.
func (a *Account) IsSeeded() bool { return len(a.seeds.order) > 0 }

// LastSeed returns the highest number among those, or 0.
func (a *Account) LastSeed() (last int) {
	for _, id := range a.seeds.order {
		if number, err := strconv.Atoi(id); err == nil && number <= highestSkipped {
			last = max(last, number)
		}
	}
	return last
}

// keptAnew returns how often the lives have kept an id.
func (a *Account) keptAnew(id string) int {
	before := a.seeds.times[id]
	if a.spec.KeptMayWait && a.atLaunch.times[id] > 0 { // it was there as a job that waits
		before = max(before-1, 0)
	}
	return a.kept.times[id] - before
}

func (a *Account) compare(record *probes.Work) {
	for _, id := range a.accepted.order {
		switch {
		case a.kept.times[id] == 0:
			record.Lost++
			if record.Lost <= mostListed {
				record.Items = append(record.Items, probes.Item{ID: id})
			}
		case a.keptAnew(id) > 0:
		case a.atLaunch.times[id] > 0:
			record.Settled++
		default:
			record.Seeded++
		}
	}
	for _, id := range a.kept.order {
		if a.keptAnew(id) > 1 {
			record.Doubled++
			if record.Doubled <= mostListed {
				record.Items = append(record.Items, probes.Item{ID: id, Kept: a.kept.times[id]})
			}
		} else if a.kept.rewritten[id] {
			record.Rewritten++
		}
	}
	if record.Lost > 0 && record.Lost == len(a.accepted.order) {
		a.noteStrangers(record)
	}
}

// noteStrangers is for an account in which no accepted id was kept.
func (a *Account) noteStrangers(record *probes.Work) {
	strangers := slices.DeleteFunc(slices.Clone(a.kept.order), func(id string) bool {
		number, err := strconv.Atoi(id)
		wasSent := a.spec.Accepted.Served && err == nil && id == strconv.Itoa(number) && number <= a.LastSent()
		return wasSent || a.seeds.times[id] > 0
	})
	if len(strangers) == 0 {
		return
	}
	record.Stranger = strangers[0]
	record.Unlike = len(strangers) >= record.Lost || slices.ContainsFunc(strangers, a.holdsAccepted)
}

// holdsAccepted reports whether an accepted id is a word of another, as 7 is of order-007.json.
func (a *Account) holdsAccepted(id string) bool {
	words := strings.FieldsFunc(id, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return a.accepted.times[word]+a.accepted.times[strings.TrimLeft(word, "0")] > 0
	})
}
