package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
)

// pageClient is the connections of one client in one trial. Its times are in µs from the signal.
type pageClient struct {
	Title string     `json:"title"`
	Lanes []pageLane `json:"lanes"`
}

// pageLane is one connection, or stands for the operations that got none.
type pageLane struct {
	Number  int    `json:"number"` // 0 for none
	Opened  int    `json:"opened"`
	Ended   int    `json:"ended"`
	EndedBy string `json:"endedBy"`
	// Unlisted counts the operations that it carried, and that have no bar.
	Unlisted int          `json:"unlisted"`
	Notices  []pageNotice `json:"notices"`
	Bars     []pageBar    `json:"bars"`
}

// pageNotice is a server's warning that it would end a connection.
type pageNotice struct {
	At   int    `json:"at"`
	Text string `json:"text"`
}

// pageBar is one operation.
type pageBar struct {
	ID    int    `json:"id"`
	Began int    `json:"began"`
	Took  int    `json:"took"`
	Look  look   `json:"look"`
	Text  string `json:"text"`
}

// look is how a bar is drawn.
type look string

// The looks of a bar, which the legend shows as they are.
const (
	looksServed     look = "served"
	looksTurnedAway look = "refused or raced"
	looksLost       look = "dropped or cut"
	looksFailed     look = "not served otherwise"
)

// mostLanes is for one client in one trial.
const mostLanes = 32

// pageClients returns a lane for each connection of a trial that was stopped.
func pageClients(t *probes.Trial) (clients []pageClient) {
	signal, stopped := zeroOf(t)
	if !stopped {
		return nil
	}
	for _, client := range t.Clients {
		if client.Opened == 0 && len(client.Operations) == 0 { // only its sums were stored
			continue
		}
		lanes := connectionsOf(client, signal.At)
		slices.SortStableFunc(lanes, func(a, b pageLane) int { return cmp.Compare(remoteness(a), remoteness(b)) })
		lanes = lanes[:min(len(lanes), mostLanes)]
		slices.SortFunc(lanes, func(a, b pageLane) int { return a.Number - b.Number })
		clients = append(clients, pageClient{Title: lanesTitle(client, lanes), Lanes: lanes})
	}
	return clients
}

func connectionsOf(client probes.Client, signal time.Duration) []pageLane {
	since := func(at time.Duration) int { return int((at - signal).Microseconds()) }
	bars := map[int][]pageBar{}
	for _, op := range client.Operations {
		bars[op.Connection] = append(bars[op.Connection], pageBar{
			ID:    op.ID,
			Began: since(op.Began),
			Took:  since(op.Ended) - since(op.Began),
			Look:  lookOf(client, op.Fate),
			Text:  barText(op),
		})
	}
	var lanes []pageLane
	if unconnected := bars[0]; len(unconnected) > 0 {
		lanes = append(lanes, pageLane{Bars: unconnected})
	}
	for _, c := range client.Connections {
		lane := pageLane{
			Number:   c.Number,
			Opened:   since(c.Opened),
			Ended:    since(c.Ended),
			EndedBy:  string(c.EndedBy),
			Unlisted: max(0, c.Carried-len(bars[c.Number])),
			Bars:     bars[c.Number],
		}
		for _, notice := range c.Notices {
			lane.Notices = append(lane.Notices, pageNotice{At: since(notice.At), Text: noticeText(notice)})
		}
		lanes = append(lanes, lane)
	}
	return lanes
}

// remoteness is least for the lanes that matter most: those with a loss, and then those that
// were open at the signal or near it.
func remoteness(lane pageLane) int {
	if lane.Number == 0 || slices.ContainsFunc(lane.Bars, func(b pageBar) bool { return b.Look == looksLost }) {
		return -1
	}
	return max(lane.Opened, -lane.Ended, 0)
}

func lookOf(client probes.Client, fate probes.Fate) look {
	switch {
	case fate.Answer == probes.Served:
		return looksServed
	case judge.TurnedAway(fate):
		return looksTurnedAway
	case judge.Lost(client, fate):
		return looksLost
	default:
		return looksFailed
	}
}

func barText(op probes.Operation) string {
	text := judge.Describe(op.Fate)
	if op.Answer == probes.Served {
		text = analysis.Outcome{Fate: op.Fate}.Name()
	}
	text += layout.If(op.Timing == probes.InFlight, ", in flight")
	text += layout.If(op.Messages > 0, ", "+words.Count(op.Messages, "message"))
	return text + layout.If(op.Role != "", fmt.Sprintf(" (%s)", op.Role))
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
func lanesTitle(client probes.Client, lanes []pageLane) string {
	var connections, drawn, operations int
	for _, lane := range lanes {
		connections += min(lane.Number, 1)
		drawn += len(lane.Bars)
	}
	for _, tally := range client.Tallies {
		operations += tally.Count
	}
	share := func(shown, all int, noun string) string {
		return layout.If(shown < all, fmt.Sprintf("%d of ", shown)) + words.Count(all, noun)
	}
	parts := []string{share(connections, client.Opened, "connection"), share(drawn, operations, "operation")}
	return words.OneLine(fmt.Sprintf("%s.%s: %s", client.Key, client.Protocol, strings.Join(parts, ", ")))
}
