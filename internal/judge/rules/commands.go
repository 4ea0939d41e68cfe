package rules

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

var loadExit = rule{
	name:    "load_exit",
	set:     func(e scenarios.Expect) bool { return len(e.LoadExit) > 0 },
	implied: func(s *scenarios.Scenario) bool { return s.HasLoadCommand() && s.OwesClients() },
	traits:  judge.Traits{JudgesCommands: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		var rulings []judge.Ruling
		for _, helper := range h.Helpers {
			switch {
			case !wire.IsLoadKey(helper.Key):
			case len(s.Expect.LoadExit) == 0:
				rulings = append(rulings, endedByDefault(h, helper))
			default:
				rulings = append(rulings, endedAsAllowed(h, helper, s.Expect.LoadExit))
			}
		}
		switch {
		case len(rulings) > 0:
			return judge.Gravest(rulings)
		case len(s.Expect.LoadExit) == 0:
			return judge.NotApplicable.Because("no command of the load was started")
		}
		return judge.Idle.Because("no command of the load was started")
	},
}

func endedAsAllowed(h *judge.History, command probes.Helper, allowed []scenarios.Ending) judge.Ruling {
	switch {
	case command.Sent == "KILL":
		return judge.Unknown.Because(h.AftermathDoubt())
	case command.Ended < h.Signal.At:
		return judge.Idle.Because(command.Key + " had ended before the signal")
	case slices.Contains(allowed, scenarios.Ending(command.Status)), judge.EndedAsAsked(command):
		return kept
	}
	return judge.Broken.Because(fmt.Sprintf("%s ended with %v, and only %v is allowed%s",
		command.Key, command.Status, allowed, judge.LastLine(command))).About(command.Key)
}

// The words in which common clients say that they found no server, and that they lost an answer.
var (
	saysRefused = regexp.MustCompile(`(?i)connection ?refused|ECONNREFUSED|(failed to|could ?n.t|unable to) connect`)
	saysDropped = regexp.MustCompile(`(?i)reset|empty reply|\bEOF\b|hang up|transfer closed|without (a )?response|returned error`)
)

// endedByDefault is for a scenario that does not say how its command may end. The command's requests
// are not seen, so a failure may be a drop, or only the end of a server that has rightly closed.
func endedByDefault(h *judge.History, command probes.Helper) judge.Ruling {
	says := func(words *regexp.Regexp) bool {
		return slices.ContainsFunc(command.Output, func(line probes.OutputLine) bool {
			return line.At >= h.Signal.At && words.MatchString(line.Text)
		})
	}
	switch {
	case command.Sent == "KILL", command.Ended < h.Signal.At:
		return judge.NotApplicable.Because(command.Key + " did not end in the stop")
	case command.Status == probes.Status{}, judge.EndedAsAsked(command), says(saysRefused) && !says(saysDropped):
		return kept
	}
	return judge.Suspect.Because(fmt.Sprintf("%s ended in the stop with %v%s. Its requests are not seen, so say under "+
		"load_exit how it may end: [0] makes this a violation", command.Key, command.Status, judge.LastLine(command)))
}
