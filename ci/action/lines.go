package main

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports"
)

// This file puts a sweep's findings on the lines of the pull request.
//
// GitHub shows an annotation in the pull request's last commit, while a workflow checks out
// that commit merged into its base. A line's number can differ between the two, so the line is
// found again by its text. No line is better than the wrong one.

// lineAnnotations returns one for each finding of the after side that lies in the repository.
func lineAnnotations(ctx context.Context, s *reports.Summary, e event) (all []annotation) {
	for _, run := range append([]*reports.Summary{s}, s.Runs...) {
		if len(run.Findings) == 0 || run.Run == nil {
			continue
		}
		sides := run.Run.Sides
		commit, isOurs := shownCommit(ctx, sides[len(sides)-1], e)
		if !isOurs {
			continue
		}
		for _, finding := range run.Findings {
			if a, placed := annotationOf(ctx, finding, commit); placed {
				all = append(all, a)
			}
		}
	}
	return all
}

// shownCommit returns the commit that GitHub annotates, and whether the side is of its code.
func shownCommit(ctx context.Context, side store.Side, e event) (commit string, isOurs bool) {
	// A folder in the repository has its commit, but other files than those that the paths name.
	if paths.IsFolder(side.Source) || !commitID.MatchString(side.Commit) {
		return "", false
	}
	checkout := workspace.resolve(ctx, "HEAD") // with none, no side is ours
	commit = cmp.Or(e.PullRequest.Head.SHA, checkout)
	if side.Commit == commit {
		return commit, true
	}
	if side.Commit != checkout || !commitID.MatchString(commit) || !slices.Contains(workspace.parents(ctx, checkout), commit) {
		return "", false
	}
	workspace.fetch(ctx, commit) // or no file is found
	return commit, true
}

func annotationOf(ctx context.Context, f reports.Finding, commit string) (annotation, bool) {
	where := f.Whereabouts
	place := "at this line"
	if f.Caller != nil {
		where = *f.Caller
		place = "within this call"
	}
	at := where.At
	text, isThere := shownFile(ctx, commit, at)
	if f.Everywhere || !isThere {
		return annotation{}, false
	}
	line := findLine(text, at.Line, where.Source)
	if line == 0 {
		place = "in this file"
	}
	sentences := append(slices.Clone(f.Explanation), explainCase(f))
	if line != 0 && line != at.Line {
		sentences = append(sentences,
			fmt.Sprintf("In the code that ran, this is line %d.", at.Line))
	}
	return annotation{
		level:   levelError,
		file:    at.Path,
		line:    line,
		title:   fmt.Sprintf("%s violated %s", f.Rule, place),
		message: strings.Join(sentences, "\n"),
	}, true
}

// shownFile returns the text that the file of a place has in a commit. One that is generated, or a submodule's, has none.
func shownFile(ctx context.Context, commit string, at *analysis.Place) (text string, isThere bool) {
	if at == nil || at.Path == "" || at.Origin == probes.Dependency {
		return "", false
	}
	content, err := exec.CommandContext(ctx, "git", "cat-file", "blob", commit+":"+at.Path).Output()
	return string(content), err == nil
}

func explainCase(f reports.Finding) string {
	if f.Replays == 0 {
		return fmt.Sprintf("Its case, %s, was not replayed.", f.Case)
	}
	return fmt.Sprintf("Its case, %s, replayed %s.", f.Case, words.Of(f.Reproduced, f.Replays, "time"))
}

// findLine returns the number that a line of the excerpt has in the text. It is 0 unless the
// excerpt is where it was, or in just one other place.
func findLine(text string, line int, excerpt *analysis.Excerpt) int {
	if excerpt == nil {
		return 0
	}
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	var found []int
	for i := 0; i+len(excerpt.Lines) <= len(lines); i++ {
		if slices.Equal(lines[i:i+len(excerpt.Lines)], excerpt.Lines) {
			found = append(found, i+1+line-excerpt.First)
		}
	}
	switch {
	case slices.Contains(found, line):
		return line
	case len(found) == 1:
		return found[0]
	default:
		return 0
	}
}
