package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/racewindow/racewindow/probes/wire/limited"
)

// largestEvent is above the 25 MB at which GitHub caps a payload.
const largestEvent = 32 * limited.MiB

// event is what is needed of the payload that triggered the workflow.
type event struct {
	name   string
	commit string // that a plain checkout has

	PullRequest pullRequest `json:"pull_request"`
	MergeGroup  struct {
		BaseSHA string `json:"base_sha"`
	} `json:"merge_group"`
	WorkflowRun workflowRun `json:"workflow_run"`
	Before      string      // of a push
	Repository  struct {
		DefaultBranch string `json:"default_branch"`
	}
}

type pullRequest struct {
	Number      int
	Base        struct{ SHA, Ref string }
	Head        struct{ SHA string }
	Merged      bool
	MergeCommit string `json:"merge_commit_sha"`
}

// workflowRun is the run whose end triggered this one.
type workflowRun struct {
	HeadSHA        string               `json:"head_sha"`
	HeadBranch     string               `json:"head_branch"`
	HeadRepository struct{ Owner user } `json:"head_repository"`
}

func readEvent() (e event, err error) {
	e.name = os.Getenv("GITHUB_EVENT_NAME")
	e.commit = os.Getenv("GITHUB_SHA")
	path := os.Getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return e, nil
	}
	data, err := limited.Read(path, largestEvent)
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	if err != nil {
		return e, fmt.Errorf("read the workflow's event: %w", err)
	}
	return e, nil
}

// checksOutBase reports whether a plain checkout has none of the pull request.
func (e event) checksOutBase() bool { return e.name == "pull_request_target" }
