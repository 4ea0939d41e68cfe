package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Deploy is what the reloads or the rollouts of a side measured, over the trials that ran to their end.
type Deploy struct {
	Kind probes.Deploy `json:"kind"`
	// The time from its beginning to the last change of a program.
	TookMedian *float64 `json:"took_median_ms"`
	TookMax    *float64 `json:"took_max_ms"`
	// The longest time between two served answers in which a request failed. Both are nil with no client.
	DowntimeMedian *float64 `json:"downtime_median_ms"`
	DowntimeMax    *float64 `json:"downtime_max_ms"`
	// StandsLag is the least time for which an old replica went on serving once its stop had begun. It
	// is nil where traffic does not lag.
	StandsLag *float64 `json:"stands_lag_ms"`
}

// deploys is what is gathered for that.
type deploys struct {
	took, downtime, stood []float64
	showed                bool   // some reload changed something, or brought its evidence
	said                  string // the first line that followed one
}

func (s *Side) addDeploy(t Judged) {
	if t.Deploy == "" || t.Deploy == probes.Job || t.Ending != probes.Complete {
		return
	}
	d, h := &s.deploys, s.Model.Read(t.Trial)
	began, _ := judge.StopBegan(t.Trial)
	d.addSigns(h, began)
	if t.Aim != nil { // its hold is in all that it took
		return
	}
	for _, l := range h.FirstLives() {
		if stood, known := h.StoodLag(l); known && s.Model.Outline.WorkloadOf(l.Stop).Strategy != topology.StopFirst {
			d.stood = append(d.stood, words.Milliseconds(stood))
		}
	}
	_, isUnfinished := t.Violation("rolls_out")
	if ended := lastChange(h); ended > began && !isUnfinished {
		d.took = append(d.took, words.Milliseconds(ended-began))
	}
	var down time.Duration
	for _, client := range t.Clients {
		down = max(down, client.Downtime.To-client.Downtime.From)
	}
	if len(t.Clients) > 0 && s.Model.RunsOn {
		d.downtime = append(d.downtime, words.Milliseconds(down))
	}
}

// addSigns takes in what shows that a reload was taken up.
func (d *deploys) addSigns(h *judge.History, began time.Duration) {
	const longestLine = 120
	until, _ := h.First(probes.Reloaded)
	for _, l := range h.FirstLives() {
		if l.Reloading == nil {
			continue
		}
		d.showed = d.showed || l.Reloading.Shows() || until.At > began || !h.Model.RunsOn
		if i := slices.IndexFunc(l.Output, func(line probes.OutputLine) bool { return line.At > began }); i >= 0 {
			d.said = cmp.Or(d.said, "; its next line was `"+words.Clip(l.Output[i].Text, longestLine)+"`")
		}
	}
}

// lastChange returns when a deploy last changed a program.
func lastChange(h *judge.History) (at time.Duration) {
	until, _ := h.First(probes.Reloaded)
	for _, l := range h.FirstLives() {
		if r := l.Reloading; r != nil {
			at = max(at, r.Changed, until.At)
			for _, g := range r.Processes {
				if g.Began == 0 {
					at = max(at, g.Ended)
				}
			}
		}
		if last, _ := l.First(probes.Ready); l.Stop.IsNew() {
			at = max(at, last.At)
		} else if last, _ = l.First(probes.Exited); l.Serving.Withdrawn != 0 {
			at = max(at, last.At)
		}
	}
	return at
}

func (s *Side) concludeDeploy() {
	kind := s.Model.Outline.Deploy
	if kind == "" || kind == probes.Job {
		return
	}
	s.Deploy = &Deploy{Kind: kind}
	s.Deploy.TookMedian, s.Deploy.TookMax = medianAndMax(s.deploys.took)
	s.Deploy.DowntimeMedian, s.Deploy.DowntimeMax = medianAndMax(s.deploys.downtime)
	if len(s.deploys.stood) > 0 {
		s.Deploy.StandsLag = new(slices.Min(s.deploys.stood))
	}
	if kind == probes.Reload && !s.deploys.showed && s.Typical != nil && s.Violated == 0 {
		s.note(gap.ReloadUnseen, "the reload changed no process and no listener, so nothing shows that it was taken up%s; "+
			"say under reload.until how it shows that it is done", s.deploys.said)
	}
	if len(s.Model.Clients) == 0 && s.Model.RunsOn {
		s.note(gap.DeployUnloaded, "no client ran during the %s, so a failed request could not show; add --load URL", kind)
	}
}

// isLaterReplica reports whether all that is said of a program's stop has been said of its first replica.
func (s *Side) isLaterReplica(name string) bool {
	replica := s.Model.Outline.Member(name).Replica
	return replica != nil && (replica.New || replica.Number > 0)
}

// lineOfDeploy is [lineOf] for a client whose programs ran on.
func lineOfDeploy(c *client, kind probes.Deploy) string {
	during := c.count(func(f probes.Fate) bool { return f.Timing != probes.Earlier })
	if c.Streams {
		ended := c.count(func(f probes.Fate) bool {
			return judge.WasOpen(c.Client, f) && f.Answer != probes.Unsure && c.losses[f] == 0
		})
		return fmt.Sprintf("%s, %s open when the %s began, %s%d failed", Crowd(c.Calls),
			words.Count(c.count(func(f probes.Fate) bool { return judge.WasOpen(c.Client, f) }), "stream"), kind,
			when(ended > 0, fmt.Sprint(ended, " ended with a goodbye, ")), c.lost())
	}
	line := fmt.Sprintf("%s, %s during the %s, ", Crowd(c.Calls), words.Count(during, "request"), kind)
	if c.downtime > 0 {
		return line + fmt.Sprintf("%d turned away in its downtime, %d dropped", c.downtime, c.lost())
	}
	resent := c.count(func(f probes.Fate) bool { return f.Timing != probes.Earlier && judge.TurnedAway(f) && c.losses[f] == 0 })
	return line + fmt.Sprint(c.lost(), " failed") + when(resent > 0 && c.lost() == 0, fmt.Sprintf(", %d that a client would send again", resent))
}
