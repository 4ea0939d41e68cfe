package session

import (
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

// judgingScripts returns, by their keys, the scripts whose output decides a rule.
func judgingScripts(s *scenarios.Scenario) map[string]string {
	scripts := map[string]string{wire.CheckKey: s.Expect.Check}
	for key, ids := range map[string]*scenarios.IDs{"work.accepted": s.Work.Accepted, "work.kept": s.Work.Kept} {
		if ids != nil {
			scripts[key+".command"] = ids.Command
		}
	}
	return scripts
}

// findUnlike lists, for those scripts and the load, their own files that differ between two
// sides. A difference between the results may then be theirs, and not the target's. It
// must come before the builds, whose output differs anyway.
func (g *Group) findUnlike() map[string][]string {
	if len(g.Sessions) != 2 || g.Scenario.Target.Dir == "" {
		return nil
	}
	behind := func(command string) (before, after files.Fingerprints) {
		cwd := g.Scenario.Target.Cwd
		return g.Sessions[0].source.tree.Behind(cwd, command), g.Sessions[1].source.tree.Behind(cwd, command)
	}
	targets, moreTargets := behind(strings.Join(g.Scenario.Target.Command, " "))
	maps.Copy(targets, moreTargets)

	commands := judgingScripts(g.Scenario)
	for _, client := range g.inputs.Clients {
		if client.Calls == nil {
			commands[client.CommandKey()] = strings.Join(client.Command, " ")
		}
	}
	unlike := map[string][]string{}
	for key, command := range commands {
		before, after := behind(command)
		all := maps.Clone(before)
		maps.Copy(all, after)
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if _, isTargets := targets[name]; !isTargets && before[name] != after[name] {
				unlike[key] = append(unlike[key], name)
			}
		}
	}
	return unlike
}
