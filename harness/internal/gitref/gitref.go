// Package gitref reads versions of a folder from git, without touching the
// user's checkout, index, stash or worktrees.
package gitref

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes/wire/limited"
)

// Folder is a folder inside a repository.
type Folder string

// git runs with no optional lock, for even `git status` would rewrite the index.
func (f Folder) git(ctx context.Context, env []string, args ...string) (string, error) {
	settings := []string{
		"--no-optional-locks", "-C", string(f), "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false",
		"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "index.sparse=false",
	}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	var stderr limited.Tail
	cmd.Env = append(os.Environ(), env...)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second // a filter that outlives git holds its output open
	out, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// State returns the commit that is checked out, and whether the folder differs
// from it. Outside a repository there is no commit.
func (f Folder) State(ctx context.Context) (commit string, dirty bool) {
	commit, err := f.git(ctx, nil, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil {
		return "", false
	}
	changes, err := f.git(ctx, nil, "status", "--porcelain", "--", ".")
	return commit, changes != "" || err != nil
}

var (
	objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)
	branch   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_./-]*$`)
)

// Resolve returns the commit that ref names.
func (f Folder) Resolve(ctx context.Context, ref string) (string, error) {
	shallow, err := f.git(ctx, nil, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return "", fmt.Errorf("%q is not a folder, and %s is in no git repository where it could be a ref (%w)", ref, f, err)
	}
	verify := func(name string) (string, error) {
		return f.git(ctx, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	}
	if commit, err := verify(ref); err == nil {
		return commit, nil
	}
	unknown := fmt.Sprintf("%q is neither a folder nor a ref of the repository", ref)
	if _, err := verify("origin/" + ref); err == nil {
		return "", fmt.Errorf("%s; did you mean origin/%s?", unknown, ref)
	}
	if shallow != "true" {
		return "", errors.New(unknown)
	}
	fetch := "git fetch --unshallow --tags origin"
	switch name, remote := strings.CutPrefix(ref, "origin/"); {
	case objectID.MatchString(ref):
		fetch = "git fetch --depth=1 origin " + ref
	case !branch.MatchString(ref):
	case remote:
		fetch = fmt.Sprintf("git fetch --depth=1 origin %s:refs/remotes/%s", name, ref)
	default:
		fetch = fmt.Sprintf("git fetch --depth=1 origin %s:%[1]s", ref)
	}
	return "", fmt.Errorf("%s, which is a shallow clone. Fetch it with:\n  %s", unknown, fetch)
}

// Top returns the top of the repository, and the folder's path from there.
func (f Folder) Top(ctx context.Context) (top Folder, prefix string, err error) {
	where, err := f.git(ctx, nil, "rev-parse", "--show-toplevel", "--show-prefix")
	folder, prefix, _ := strings.Cut(where, "\n")
	return Folder(folder), prefix, err
}
