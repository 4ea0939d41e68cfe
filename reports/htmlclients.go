package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/page"
)

// mostLanes is for one client in one trial.
const mostLanes = 32

// pageClients returns a lane for each connection of a trial that was stopped.
func pageClients(t *probes.Trial) (clients []page.Client) {
	signal, stopped := t.First(probes.Stopped)
	if !stopped {
		return nil
	}
	for _, client := range t.Clients {
		if client.Opened == 0 && len(client.Operations) == 0 { // only its sums were stored
			continue
		}
		lanes := lanesOf(client, signal.At)
		slices.SortStableFunc(lanes, func(a, b page.Lane) int { return cmp.Compare(remoteness(a), remoteness(b)) })
		lanes = lanes[:min(len(lanes), mostLanes)]
		slices.SortFunc(lanes, func(a, b page.Lane) int { return a.Number - b.Number })
		clients = append(clients, page.Client{Title: lanesTitle(client, lanes), Lanes: lanes})
	}
	return clients
}

func lanesOf(client probes.Client, signal time.Duration) []page.Lane {
	since := func(at time.Duration) int { return int((at - signal).Microseconds()) }
	bars := map[int][]page.Bar{}
	for _, op := range client.Operations {
		bars[op.Connection] = append(bars[op.Connection], page.Bar{
			ID:    op.ID,
			Began: since(op.Began),
			Took:  since(op.Ended) - since(op.Began),
			Look:  lookOf(client, op.Fate),
			Text:  barText(op),
		})
	}
	var lanes []page.Lane
	if unconnected := bars[0]; len(unconnected) > 0 {
		lanes = append(lanes, page.Lane{Bars: unconnected})
	}
	for _, c := range client.Connections {
		lane := page.Lane{
			Number:   c.Number,
			Opened:   since(c.Opened),
			Ended:    since(c.Ended),
			EndedBy:  string(c.EndedBy),
			Unlisted: max(0, c.Carried-len(bars[c.Number])),
			Bars:     bars[c.Number],
		}
		for _, notice := range c.Notices {
			lane.Notices = append(lane.Notices, page.Notice{At: since(notice.At), Text: noticeText(notice)})
		}
		lanes = append(lanes, lane)
	}
	return lanes
}

// remoteness is least for the lanes that matter most: those with a loss, and then those that
// were open at the signal or near it.
func remoteness(lane page.Lane) int {
	if lane.Number == 0 || slices.ContainsFunc(lane.Bars, func(b page.Bar) bool { return b.Look == page.Lost }) {
		return -1
	}
	return max(lane.Opened, -lane.Ended, 0)
}

func lookOf(client probes.Client, fate probes.Fate) page.Look {
	switch {
	case fate.Answer == probes.Served:
		return page.Served
	case judge.TurnedAway(fate):
		return page.TurnedAway
	case judge.Lost(client, fate):
		return page.Lost
	default:
		return page.Failed
	}
}

func barText(op probes.Operation) string {
	text := judge.Describe(op.Fate)
	if op.Answer == probes.Served {
		text = outcomeName(op.Fate)
	}
	text += when(op.Timing == probes.InFlight, ", in flight")
	text += when(op.Messages > 0, ", "+words.Count(op.Messages, "message"))
	return text + when(op.Role != "", fmt.Sprintf(" (%s)", op.Role))
}

func noticeText(notice probes.Notice) string {
	switch notice.Kind {
	case probes.GoAwayFrame:
		return fmt.Sprintf("GOAWAY, code %d, last stream %d", notice.Code, notice.LastStream)
	case probes.CloseFrame:
		return fmt.Sprintf("close frame, code %d", notice.Code)
	default:
		return "Connection: close"
	}
}

// lanesTitle says what is left out.
func lanesTitle(client probes.Client, lanes []page.Lane) string {
	var connections, drawn, operations int
	for _, lane := range lanes {
		connections += min(lane.Number, 1)
		drawn += len(lane.Bars)
	}
	for _, tally := range client.Tallies {
		operations += tally.Count
	}
	share := func(shown, all int, noun string) string {
		return when(shown < all, fmt.Sprintf("%d of ", shown)) + words.Count(all, noun)
	}
	parts := []string{share(connections, client.Opened, "connection"), share(drawn, operations, "operation")}
	return words.OneLine(fmt.Sprintf("%s.%s: %s", client.Key, client.Protocol, strings.Join(parts, ", ")))
}
