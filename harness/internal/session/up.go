package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// A program is tested once it is up. If it does not say when that is, one launch is watched until
// its processes, threads, handlers and listeners have stopped changing, and is then stopped.
//
// Some of a start-up shows in none of those: Node and a JVM have a handler from the first, whether or
// not the program has added one. So a second launch is stopped as soon as it seems to be up. If that
// stop finds less to do than the late one did, the wait is made longer until it does not.

const (
	longestStart          = time.Minute
	longestWaitForHandler = 6 * time.Second
	// firstLongerWait is added to the wait, and then doubled.
	firstLongerWait = 50 * time.Millisecond
)

// learnStart finds out how the programs are once they are up. It reports whether all ran on for long
// enough to be taken for services.
func (s *Session) learnStart(ctx context.Context) (areServices bool, err error) {
	// A client of racewindow's own waits for its first answer, which is better evidence.
	isAsked := s.Model.Outline.IsLone() && slices.ContainsFunc(s.Template.Base.Clients, func(c wire.Client) bool { return c.Calls != nil })
	if len(s.Template.Undeclared()) == 0 || isAsked {
		return false, nil
	}
	late, err := s.watchStart(ctx)
	if err != nil || len(late.Startups) == 0 {
		return false, unlessAllEnded(err)
	}
	s.Watched = &late.Trial
	ups := plan.Ups{}
	for name, startup := range late.Startups {
		ups[name] = startup.Up
		areServices = startup.Watched > 0 || startup.Up.Busy
	}
	if err := s.lengthen(ctx, ups, late); err != nil {
		return false, err
	}
	s.ups, s.Template = ups, s.Template.WithUps(ups)
	for _, up := range ups {
		s.UpAfter = max(s.UpAfter, up.Asleep.Round(time.Millisecond))
	}
	return areServices, nil
}

// watchStart looks again, and for longer, if a program has shown no shutdown code: it may have been
// waiting for something.
func (s *Session) watchStart(ctx context.Context) (*wire.Result, error) {
	watch := wire.WatchStart{Quiet: longestUnknownSleep, QuietIfBusy: longestUnknownRun, Within: longestStart}
	first, err := s.result(ctx, s.Template.WatchingStart(watch))
	if err != nil {
		return nil, err
	}
	if err := s.refuseFallen(first); err != nil {
		return nil, err
	}
	for name, startup := range first.Startups {
		if startup.Watched == 0 || s.demand(&first.Trial, name) != judge.NoShutdown {
			continue
		}
		watch.Quiet = longestWaitForHandler
		second, err := s.result(ctx, s.Template.WatchingStart(watch))
		if err != nil || len(second.Startups) < len(first.Startups) { // one has ended meanwhile
			return first, unlessAllEnded(err)
		}
		return second, nil
	}
	return first, nil
}

// refuseFallen refuses one of several programs that has failed while it was watched, and so with no stop. A quick trial
// would blame that on its signal. A lone target may be a tool, and is looked at again.
func (s *Session) refuseFallen(watched *wire.Result) error {
	const linesShown = 10
	for _, name := range s.Template.Undeclared() {
		life := watched.Trial.Life(name, 0)
		_, hasLasted := watched.Startups[name]
		if hasLasted || life.Reason != probes.QuitUnasked || s.Model.EndsWell(*life.Exit) || s.Model.Outline.IsLone() {
			continue
		}
		message := fmt.Sprintf("%s ended with %v while it was left alone", name, life.Exit)
		for _, line := range life.Output[max(0, len(life.Output)-linesShown):] {
			message += "\n  " + line.Text
		}
		return &wire.Refusal{Key: "programs." + name, Message: message}
	}
	return nil
}

func (s *Session) demand(t *probes.Trial, program string) judge.Demand {
	return s.Model.Read(t).LifeOf(program).Demand()
}

// lengthen makes the waits longer, for the programs whose stop only finds its work to do later.
func (s *Session) lengthen(ctx context.Context, ups plan.Ups, late *wire.Result) error {
	const margin = 4 // a part of the wait that was enough, for it may only just have been
	behind := slices.DeleteFunc(slices.Sorted(maps.Keys(ups)), func(name string) bool {
		return late.Startups[name].Watched == 0 || s.demand(&late.Trial, name) == judge.NoShutdown
	})
	tried := maps.Clone(ups)
	for more := time.Duration(0); len(behind) > 0; more = max(2*more, firstLongerWait) {
		for _, name := range behind {
			up := ups[name]
			up.Asleep = min(up.Asleep+more, late.Startups[name].Watched)
			tried[name] = up
		}
		early, err := s.Run(ctx, s.Template.WithUps(tried).StoppedWhenUp())
		if err != nil || early.Ending != probes.Complete {
			return unlessAllEnded(err)
		}
		behind = slices.DeleteFunc(behind, func(name string) bool {
			up := tried[name]
			isUp := s.demand(early, name) >= s.demand(&late.Trial, name)
			if isUp && more > 0 {
				ready, _ := early.FirstOf(name, 0, probes.Ready)
				up.Asleep, up.Soonest = up.Asleep+up.Asleep/margin, ready.At-early.Life(name, 0).Launched
				ups[name] = up
			}
			return isUp || up.Asleep == late.Startups[name].Watched // then the late stop differed by chance
		})
	}
	return nil
}

// unlessAllEnded lets pass the refusal, which blames no key, of programs that did not last as long as the watch.
func unlessAllEnded(err error) error {
	if refusal, is := errors.AsType[*wire.Refusal](err); is && refusal.Key == "" {
		return nil
	}
	return err
}
