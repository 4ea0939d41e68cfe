package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// This file finds the files of the version that a rollout brings in.

// nextFolder is where a trial has them, within the side's own, if a program runs from them.
const nextFolder = ".racewindow-next"

// findNext returns the side itself, unless the rollout names other files.
func (s *source) findNext(ctx context.Context) (*source, error) {
	rollout := s.run.Scenario.Rollout
	if rollout == nil || rollout.To == "" || strings.HasPrefix(rollout.To, "image:") {
		return s, nil
	}
	next := &source{Side: &store.Side{Name: s.Name + "next"}, run: s.run, home: s.home}
	next.tree = files.Tree{Root: s.home, Skipped: s.noteSkipped}
	if err := next.substitute(ctx, rollout.To, s.home); err != nil {
		return nil, s.run.Scenario.ErrorAt("rollout.to", err.Error())
	}
	s.run.Secrets.AddVersion(next.tree.Root, rollout.To, next.resolved, next.Commit, s.dir)
	return next, nil
}

// bringNext has the new replicas run from their own version's folder. What they mount is the old ones'
// if it is the same in both, so that they share their data.
func (s *source) bringNext(ctx context.Context, next *source) error {
	if next.tree.Root == s.tree.Root {
		return nil
	}
	for i := range s.topology.Programs {
		p := &s.topology.Programs[i]
		if p.Replica == nil || !p.Replica.New {
			continue
		}
		for j, m := range p.Mounts {
			if inner, _ := filepath.Rel(next.tree.Root, m.Host); m.Host != "" && filepath.IsLocal(inner) && areAlike(ctx, m.Host, filepath.Join(s.tree.Root, inner)) {
				p.Mounts[j].Host = filepath.Join(s.tree.Root, inner)
			}
		}
		if inner, _ := filepath.Rel(s.home, p.Dir); p.Dir != "" && filepath.IsLocal(inner) {
			p.Dir, s.next = filepath.Join(s.home, nextFolder, inner), &next.tree
		}
	}
	return nil
}

// areAlike is true of a folder that the new version lacks, as git leaves out data.
func areAlike(ctx context.Context, next, old string) bool {
	if !paths.IsFolder(old) {
		return paths.Exists(old) && files.Sum(next) == files.Sum(old)
	}
	if entries, _ := os.ReadDir(next); len(entries) == 0 {
		return true
	}
	ofNext, nextErr := files.Tree{Root: next}.Digest(ctx)
	ofOld, oldErr := files.Tree{Root: old}.Digest(ctx)
	return nextErr == nil && oldErr == nil && ofNext == ofOld
}

// addNext makes a copy of the side's files the side's, with those of the next version in it.
func (s *source) addNext(ctx context.Context) error {
	if s.next == nil {
		return nil
	}
	folder, err := s.scratchPath("build")
	if err != nil {
		return err
	}
	if err := errors.Join(s.tree.Copy(ctx, folder), s.next.Copy(ctx, filepath.Join(folder, nextFolder))); err != nil {
		return err
	}
	s.tree = files.Tree{Root: folder, Skipped: s.noteSkipped}
	return nil
}
