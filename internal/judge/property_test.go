package judge_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	"pgregory.net/rapid"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
)

// trialsPerCheck makes up for how few of the drawn trials put a rule at its limit.
const trialsPerCheck = 40

func drawRules(t *rapid.T) string {
	limit := func(rule string) string { return fmt.Sprintf("%s: %d, ", rule, rapid.IntRange(0, 2).Draw(t, rule)) }
	span := func(rule string) string { return fmt.Sprintf("%s: %dms, ", rule, rapid.IntRange(1, 6).Draw(t, rule)) }
	chain := rapid.Permutation([]string{"signal", "sentinel", "flushed", "start", "done"}).Draw(t, "chain")
	return watching + "expect: {" +
		limit("late_starts") + limit("starts_after_sentinel") + limit("starts") + limit("duplicates") +
		limit("unfinished") + limit("orphans") + span("window") + span("last_start") + span("exit_within") +
		fmt.Sprintf("within: {from: %s, to: %s, max: 3ms}, order: [%s]}", chain[0], chain[1], strings.Join(chain[:3], ", "))
}

// drawEvents returns a trial's story for history, in which all is known.
func drawEvents(t *rapid.T) string {
	word := rapid.SampledFrom([]string{"start:1", "start:2", "start:3", "done:1", "done:2", "flushed", "sentinel"})
	before := slices.DeleteFunc(rapid.SliceOfN(word, 0, 3).Draw(t, "before"), func(w string) bool { return w == "sentinel" })
	return strings.Join(slices.Concat(before, []string{"signal"}, rapid.SliceOfN(word, 0, 7).Draw(t, "after")), " ")
}

// loss takes something away from what a trial knows, as the probe would record that.
type loss func(*rapid.T, *probes.Trial)

func losesEvents(t *rapid.T, trial *probes.Trial) {
	name := rapid.SampledFrom([]probes.Name{probes.Start, probes.Done, probes.Sentinel, "flushed"}).Draw(t, "lost")
	trial.Blind = map[probes.Name]string{name: "some were lost"}
	trial.Events = slices.DeleteFunc(trial.Events, func(e probes.Event) bool {
		return e.Name == name && rapid.Bool().Draw(t, "lose it")
	})
}

func isCapped(t *rapid.T, trial *probes.Trial) {
	room := rapid.IntRange(0, 6).Draw(t, "room")
	trial.Blind = map[probes.Name]string{}
	for _, name := range []probes.Name{probes.Start, probes.Done, probes.Sentinel, "flushed"} {
		trial.Blind[name] = "too many events"
	}
	trial.Events = slices.DeleteFunc(trial.Events, func(e probes.Event) bool {
		if trial.Blind[e.Name] != "" {
			room--
		}
		return trial.Blind[e.Name] != "" && room < 0
	})
	trial.Main().OrphanCount = len(trial.Main().Orphans)
	trial.Main().Orphans = trial.Main().Orphans[:min(len(trial.Main().Orphans), 1)]
}

func widensTies(t *rapid.T, trial *probes.Trial) {
	for i := range trial.Events {
		earlier := rapid.IntRange(0, 2).Draw(t, "earlier")
		trial.Events[i].Seq -= earlier
		trial.Events[i].Spread += earlier + rapid.IntRange(0, 2).Draw(t, "later")
	}
}

func isPaused(t *rapid.T, trial *probes.Trial) {
	from := time.Duration(rapid.IntRange(0, 9).Draw(t, "from")) * ms
	trial.Main().Paused = []probes.Span{{From: from, To: from + time.Duration(rapid.IntRange(1, 9).Draw(t, "for"))*ms}}
}

var _ = DescribeTable("No rule turns from broken to kept, or from kept to broken, in a trial that", func(lose loss) {
	decided := map[judge.Outcome]int{}
	rapid.Check(GinkgoT(), func(t *rapid.T) {
		rules := drawRules(t)
		survey := surveyOf(rules)
		for range trialsPerCheck {
			events := drawEvents(t)
			trial := history(events)
			trial.Main().Orphans = make([]probes.Process, rapid.IntRange(0, 3).Draw(t, "orphans"))
			truth := survey.Judge(trial).Rulings
			lose(t, trial)
			for i, now := range survey.Judge(trial).Rulings {
				was := truth[i].Outcome
				decided[was]++
				if was == judge.Broken && now.Outcome == judge.Kept || was == judge.Kept && now.Outcome == judge.Broken {
					t.Fatalf("%s was %s by %q, and is %s by\n%+v\nunder %s", now.Rule, was, events, now.Outcome, trial.Events, rules)
				}
			}
		}
	})
	if decided[judge.Broken] == 0 || decided[judge.Kept] == 0 {
		Fail("the drawn trials do not both keep and break rules")
	}
},
	Entry("loses events", losesEvents),
	Entry("is capped", isCapped),
	Entry("has wider ties", widensTies),
	Entry("was paused", isPaused),
)
