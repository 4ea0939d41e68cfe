package gitref

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/paths"
)

// Submodule is one that an export left empty, since the working tree's clone of it lacks its commit.
type Submodule struct {
	Path   string // from the exported folder
	Commit string
}

// Export writes the folder as it was at commit into the new folder dest. Unlike `git archive`, it
// gives what a checkout would: export-ignore hides nothing, and submodules are filled.
func (f Folder) Export(ctx context.Context, commit, dest string) (empty []Submodule, err error) {
	if err := os.Mkdir(dest, 0o755); err != nil {
		return nil, err
	}
	return f.exportBy(ctx, filepath.Clean(dest)+".index", commit, dest)
}

// exportBy goes by an index of its own, which it may overwrite.
func (f Folder) exportBy(ctx context.Context, index, commit, dest string) (empty []Submodule, err error) {
	where, err := f.git(ctx, nil, "rev-parse", "--absolute-git-dir", "--show-prefix")
	if err != nil {
		return nil, err
	}
	gitDir, prefix, _ := strings.Cut(where, "\n")
	private := []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + dest, "GIT_INDEX_FILE=" + index}
	out := Folder(dest)
	if _, err := out.git(ctx, private, "read-tree", "--no-recurse-submodules", commit+":"+prefix); err != nil {
		return nil, fmt.Errorf("commit %.12s has no folder %s (%w)", commit, prefix, err)
	}
	if _, err := out.git(ctx, private, "checkout-index", "--all"); err != nil {
		return nil, err
	}
	staged, err := out.git(ctx, private, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	for _, submodule := range submodulesIn(staged) {
		clone := Folder(filepath.Join(string(f), submodule.Path))
		if !clone.isCloneWith(ctx, submodule.Commit) {
			empty = append(empty, submodule)
			continue
		}
		nested, err := clone.exportBy(ctx, index, submodule.Commit, filepath.Join(dest, submodule.Path))
		if err != nil {
			return nil, err
		}
		for _, inner := range nested {
			empty = append(empty, Submodule{Path: filepath.Join(submodule.Path, inner.Path), Commit: inner.Commit})
		}
	}
	return empty, nil
}

// submodulesIn reads the entries of an index, each "MODE OBJECT STAGE\tPATH".
func submodulesIn(staged string) (submodules []Submodule) {
	const mode = "160000 "
	for entry := range strings.SplitSeq(staged, "\x00") {
		if rest, isSubmodule := strings.CutPrefix(entry, mode); isSubmodule {
			commit, _, _ := strings.Cut(rest, " ")
			_, path, _ := strings.Cut(rest, "\t")
			submodules = append(submodules, Submodule{Path: path, Commit: commit})
		}
	}
	return submodules
}

func (f Folder) isCloneWith(ctx context.Context, commit string) bool {
	_, err := f.git(ctx, nil, "cat-file", "-e", commit+"^{commit}")
	return err == nil && paths.Exists(filepath.Join(string(f), ".git"))
}
