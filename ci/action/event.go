package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// event is what is needed of the payload that triggered the workflow.
type event struct {
	PullRequest struct {
		Number int
		Base   struct{ SHA string }
		Head   struct{ SHA string }
	} `json:"pull_request"`
	MergeGroup struct {
		BaseSHA string `json:"base_sha"`
	} `json:"merge_group"`
	Before string // of a push
}

func readEvent() (e event, err error) {
	path := os.Getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return e, nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	if err != nil {
		return e, fmt.Errorf("read the workflow's event: %w", err)
	}
	return e, nil
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

func git(ctx context.Context, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, "git", args...).Output()
	return strings.TrimSpace(string(out)), err
}

// mergeBase returns the last commit that the checkout shares with its base. The
// default checkout has one commit, so the history is fetched if it is lacking.
func (e event) mergeBase(ctx context.Context) (string, error) {
	base := cmp.Or(e.PullRequest.Base.SHA, e.MergeGroup.BaseSHA, e.Before)
	if !commitID.MatchString(base) || strings.Trim(base, "0") == "" {
		return "", errors.New("this event has no base to compare with; set the input before")
	}
	if commit, err := git(ctx, "merge-base", base, "HEAD"); err == nil {
		return commit, nil
	}
	head, _ := git(ctx, "rev-parse", "HEAD") // any failure here shows in the last step
	fetch := []string{"fetch", "--quiet", "--no-tags", "origin", base, head}
	if shallow, _ := git(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		fetch = append(fetch, "--unshallow")
	}
	_, _ = git(ctx, fetch...)
	commit, err := git(ctx, "merge-base", base, "HEAD")
	if err != nil {
		return "", fmt.Errorf("the checkout has no merge base with %.12s, and it could not be fetched; give actions/checkout fetch-depth: 0", base)
	}
	return commit, nil
}
