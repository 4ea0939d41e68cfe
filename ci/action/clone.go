package main

import (
	"cmp"
	"context"
	"os/exec"
	"regexp"
	"strings"
)

// clone is a folder in a job's checkout. That has one commit by default, and its methods fetch
// what else they need.
type clone string

const workspace clone = "."

var commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

func isCommit(id string) bool { return commitID.MatchString(id) && strings.Trim(id, "0") != "" }

func (c clone) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = string(c)
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}

// resolve returns the commit that a name stands for here, or "".
func (c clone) resolve(ctx context.Context, name string) string {
	commit, _ := c.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	return commit
}

// parents reads the commit itself, as rev-parse hides the parents of a shallow one.
func (c clone) parents(ctx context.Context, commit string) (parents []string) {
	object, _ := c.git(ctx, "cat-file", "commit", commit)
	header, _, _ := strings.Cut(object, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		if parent, isParent := strings.CutPrefix(line, "parent "); isParent {
			parents = append(parents, parent)
		}
	}
	return parents
}

func (c clone) isShallow(ctx context.Context) bool {
	shallow, _ := c.git(ctx, "rev-parse", "--is-shallow-repository")
	return shallow == "true"
}

// fetch gets a commit that is lacking, and reports whether it is now here.
func (c clone) fetch(ctx context.Context, commit string) bool {
	if c.resolve(ctx, commit) != "" {
		return true
	}
	args := []string{"fetch", "--quiet", "--no-tags", "origin", commit}
	if c.isShallow(ctx) {
		args = append(args, "--depth=1")
	}
	_, err := c.git(ctx, args...)
	return err == nil
}

// deepen gets the history of all that is here. If it cannot, the question that needed that fails.
// It asks for the oldest commits here, as the job may have made newer ones that the origin lacks.
func (c clone) deepen(ctx context.Context, commit string) {
	if c.isShallow(ctx) {
		oldest, _ := c.git(ctx, "rev-list", "--max-parents=0", commit)
		_, _ = c.git(ctx, append([]string{"fetch", "--quiet", "--no-tags", "--unshallow", "origin"}, strings.Fields(oldest)...)...)
	}
}

// find returns the commit of a ref that may be known only to the origin, or "".
func (c clone) find(ctx context.Context, ref string) string {
	name, ancestry := ref, ""
	if i := strings.IndexAny(ref, "^~"); i >= 0 {
		name, ancestry = ref[:i], ref[i:]
	}
	start := c.resolve(ctx, name)
	if start == "" && isCommit(name) && c.fetch(ctx, name) {
		start = name
	}
	if start == "" {
		start = cmp.Or(c.ofOrigin(ctx, "refs/tags/"+name), c.tip(ctx, strings.TrimPrefix(name, "origin/")))
	}
	if start == "" || ancestry == "" {
		return start
	}
	c.deepen(ctx, start)
	return c.resolve(ctx, start+ancestry)
}

// ofOrigin fetches what a full ref of the origin points to, and returns its commit, or "".
func (c clone) ofOrigin(ctx context.Context, ref string) string {
	listed, _ := c.git(ctx, "ls-remote", "origin", ref)
	if object, _, _ := strings.Cut(listed, "\t"); isCommit(object) && c.fetch(ctx, object) {
		return c.resolve(ctx, object)
	}
	return ""
}

// isAt reports whether a commit has this folder.
func (c clone) isAt(ctx context.Context, commit string) bool {
	_, err := c.git(ctx, "cat-file", "-e", commit+":./")
	return err == nil
}

// tip returns the newest commit of a branch of the origin, or "" if that cannot be had.
func (c clone) tip(ctx context.Context, branch string) string {
	if commit := c.ofOrigin(ctx, "refs/heads/"+branch); commit != "" {
		return commit
	}
	return c.resolve(ctx, "refs/remotes/origin/"+branch) // the checkout may have kept no login
}

// contains reports whether the history of a commit has another.
func (c clone) contains(ctx context.Context, commit, other string) bool {
	c.deepen(ctx, commit)
	_, err := c.git(ctx, "merge-base", "--is-ancestor", other, commit)
	return err == nil
}

// forkPoint returns the last commit that one shares with any of the others, or "".
func (c clone) forkPoint(ctx context.Context, commit string, others ...string) string {
	c.deepen(ctx, commit)
	shared, _ := c.git(ctx, append([]string{"merge-base", commit}, others...)...)
	return shared
}
