package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/harness"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios"
)

// This file makes sure that both sides are at hand, and that the after side is what the event is about.

func (e event) sides(ctx context.Context, in inputs, scenario *scenarios.Scenario, r *runner) (harness.Sides, error) {
	home := homeOf(in.scenario, scenario.Target)
	sides := in.sides
	sides.Before = home.provide(ctx, sides.Before)
	sides.After = home.provide(ctx, sides.After)
	after := home.findTested(ctx, sides.After)
	if err := errors.Join(e.checkHead(ctx, after, sides.After), e.checkCommit(ctx, after, sides)); err != nil {
		return sides, err
	}
	if sides.Before != "" {
		return sides, nil
	}
	if isImage(sides.After) && scenario.Target.Dir+scenario.Target.Dockerfile == "" {
		return sides, errors.New("the scenario builds nothing from a commit, so set the input before to image:NAME too")
	}
	base, err := e.base(ctx, after)
	if err != nil {
		return sides, err
	}
	if home.fetch(ctx, base) && !home.isAt(ctx, base) && home.isAt(ctx, after.commit) {
		r.tell(levelNotice, fmt.Sprintf("The program's folder is new since %.12s, so it is compared with itself.", base))
		base = after.commit
	}
	sides.Before = "git:" + base
	return sides, nil
}

// homeOf returns the folder that a side stands in for.
func homeOf(scenario string, target scenarios.Target) clone {
	switch {
	case paths.IsFolder(target.Dir):
		return clone(target.Dir)
	case paths.Exists(target.Dockerfile):
		return clone(filepath.Dir(target.Dockerfile))
	default:
		return clone(filepath.Dir(scenario))
	}
}

// provide fetches a side that is a ref which the checkout lacks, and returns what it is then called.
func (c clone) provide(ctx context.Context, source string) string {
	ref := strings.TrimPrefix(source, "git:")
	if source == "" || isImage(source) || paths.IsFolder(source) || c.resolve(ctx, ref) != "" {
		return source
	}
	if commit := c.find(ctx, ref); commit != "" {
		return "git:" + commit
	}
	return source
}

// tested is the code of the after side.
type tested struct {
	clone
	commit string // empty if it is in no repository
}

// findTested takes an image to be of the checkout.
func (c clone) findTested(ctx context.Context, after string) tested {
	t := tested{clone: c}
	ref := "HEAD"
	switch {
	case paths.IsFolder(after):
		t.clone = clone(after)
	case after != "" && !isImage(after):
		ref = strings.TrimPrefix(after, "git:")
	}
	t.commit = t.resolve(ctx, ref)
	return t
}

func isImage(source string) bool { return strings.HasPrefix(source, "image:") }

// checkHead refuses to pass or fail a pull request on code that is not its own. What the input
// `after` names is the user's choice, unless the event makes that the base without saying so.
func (e event) checkHead(ctx context.Context, t tested, after string) error {
	head := e.PullRequest.Head.SHA
	isChosen := after != "" || t.commit == ""
	if !isCommit(head) || isImage(after) || isChosen && !e.checksOutBase() || t.has(ctx, e.PullRequest) {
		return nil
	}
	advice := "Leave the ref of actions/checkout unset"
	if e.checksOutBase() {
		advice = "On pull_request_target a checkout is of the base branch, and running the head there would " +
			"give its code your secrets. Use pull_request, and for a fork's comment the input post"
	}
	return fmt.Errorf("the code to be tested lacks the pull request's last commit, %.12s, "+
		"so its result would not be the pull request's. %s", head, advice)
}

func (t tested) has(ctx context.Context, pr pullRequest) bool {
	isAtHand := t.commit == pr.Head.SHA || slices.Contains(t.parents(ctx, t.commit), pr.Head.SHA)
	isItsMerge := pr.Merged && t.commit == pr.MergeCommit // which may be a squash
	return t.commit != "" && (isAtHand || isItsMerge || t.contains(ctx, t.commit, pr.Head.SHA))
}

// checkCommit is the same for a merge queue and a push. A push whose sides are not left to the
// event may be of any code.
func (e event) checkCommit(ctx context.Context, t tested, sides harness.Sides) error {
	isTheEvents := sides.After == "" && (e.name == "merge_group" || e.name == "push" && sides.Before == "")
	if !isTheEvents || !isCommit(e.commit) || t.commit == "" || t.commit == e.commit || t.contains(ctx, t.commit, e.commit) {
		return nil
	}
	return fmt.Errorf("the code to be tested lacks the commit of this %s, %.12s, so its result would not be that commit's. "+
		"Leave the ref of actions/checkout unset", e.name, e.commit)
}
