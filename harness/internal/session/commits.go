package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/harness/internal/gitref"
	"github.com/racewindow/racewindow/probes/wire/limited"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios"
)

// This file takes a side's files from a commit.

// takeFromGit takes the whole repository for a Compose file, which may build from, extend or mount
// what lies above its folder.
func (s *source) takeFromGit(ctx context.Context, folder gitref.Folder, commit string) (err error) {
	if s.tree.Root, err = s.scratchPath("export"); err != nil {
		return err
	}
	if s.run.Scenario.From == "" {
		empty, err := folder.Export(ctx, commit, s.tree.Root)
		if err != nil {
			return err
		}
		return s.checkSubmodules(empty)
	}
	top, prefix, err := folder.Top(ctx)
	if err != nil {
		return err
	}
	s.export = s.tree.Root
	s.tree.Root = filepath.Join(s.export, prefix)
	empty, err := top.Export(ctx, commit, s.export)
	if err != nil {
		return err
	}
	if !paths.IsFolder(s.tree.Root) {
		return fmt.Errorf("commit %.12s has no folder %s", commit, prefix)
	}
	var within []gitref.Submodule
	for _, submodule := range empty {
		if inner, isWithin := strings.CutPrefix(submodule.Path, prefix); isWithin {
			within = append(within, gitref.Submodule{Path: inner, Commit: submodule.Commit})
		} else {
			s.warnOfEmpty(submodule)
		}
	}
	if err := s.checkSubmodules(within); err != nil {
		return err
	}
	return s.borrowSettings()
}

// checkSubmodules refuses a side that would lack files which the working tree has, as that lack
// could pass for the fault which the other side mends.
func (s *source) checkSubmodules(empty []gitref.Submodule) error {
	for _, submodule := range empty {
		holdsIt := func(shared string) bool { return paths.Within(submodule.Path, filepath.Clean(shared)) }
		clone := filepath.Join(s.home, submodule.Path)
		entries, _ := os.ReadDir(clone) // one that is gone has none
		switch {
		case slices.ContainsFunc(s.run.written.Shared, holdsIt):
		case len(entries) == 0:
			s.warnOfEmpty(submodule)
		default:
			fetch := scenarios.Command{"git", "-C", clone, "fetch", "origin", submodule.Commit}
			return fmt.Errorf("the submodule %s lacks the commit that it has in %s. List it under target.shared "+
				"to take it from the working tree, or fetch that with:\n  %s", submodule.Path, s.Source, fetch)
		}
	}
	return nil
}

func (s *source) warnOfEmpty(submodule gitref.Submodule) {
	s.run.Warn(fmt.Sprintf("The submodule %s is empty in %s, as no clone of it here has commit %.12s.",
		submodule.Path, s.Source, submodule.Commit))
}

// warnIfOneCommit is for a comparison that can show no change of the code.
func (g *Group) warnIfOneCommit() {
	isJustCommit := func(s *Session) bool {
		return s.Commit != "" && !s.Dirty && (s.Resolved == "" || strings.HasPrefix(s.Resolved, "git:"))
	}
	if len(g.Sessions) != 2 {
		return
	}
	if before, after := g.Sessions[0], g.Sessions[1]; isJustCommit(before) && isJustCommit(after) && before.Commit == after.Commit {
		g.Warn(fmt.Sprintf("Both sides are commit %.12s. A difference between them is chance, "+
			"or comes of files that git ignores and target.shared does not list.", before.Commit))
	}
}

// borrowSettings gives a version from git the files of variables that only the working tree has, as
// they are seldom committed.
func (s *source) borrowSettings() error {
	folder := filepath.Dir(s.run.Scenario.From)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		ours := filepath.Join(folder, name)
		isSettings := strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".env.")
		if !isSettings || entry.IsDir() || paths.Exists(s.locate(ours)) {
			continue
		}
		text, err := limited.Read(ours, limited.Variables)
		if err != nil {
			continue // if the side needs it, the reader of its file says so
		}
		if err := os.WriteFile(s.locate(ours), text, 0o600); err != nil {
			return err
		}
		s.run.Warn(fmt.Sprintf("%s is not in %s, so that side has the working tree's.", name, s.Source))
	}
	return nil
}
