package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/secrets"
	"github.com/racewindow/racewindow/scenarios"
)

// The files of an audit's folder, which has each run in a folder below it.
const (
	auditFile = "audit.json"
	// DraftFile is what the audit guessed, as a scenario.
	DraftFile = "draft.yaml"
)

// Check is one question of an audit.
type Check string

// The checks.
const (
	CheckStop         Check = "stop"
	CheckStartUp      Check = "start-up"
	CheckDrain        Check = "drain"
	CheckIdleClients  Check = "idle-clients"
	CheckOrder        Check = "order"
	CheckRestart      Check = "restart"
	CheckFiles        Check = "files"
	CheckRaces        Check = "races"
	CheckHandler      Check = "handler"
	CheckSecondSignal Check = "second-signal"
	CheckDependency   Check = "dependency"
	CheckDisk         Check = "disk"

	// An audit has at most one of these, each named as its deploy is.
	CheckReload  = Check(probes.Reload)
	CheckRollout = Check(probes.Rollout)
	CheckJob     = Check(probes.Job)
)

// Audit is what an audit asked, and which run was to answer each question. It holds no verdict.
type Audit struct {
	Format   int           `json:"format"`
	Name     string        `json:"name"`
	Command  string        `json:"command,omitempty"`
	Budget   time.Duration `json:"budget_ns"`
	Strict   bool          `json:"strict,omitempty"`
	Programs []string      `json:"programs,omitempty"` // those that are stopped, if there are several
	Load     []string      `json:"load,omitempty"`     // each client, in words
	Finishes bool          `json:"finishes,omitempty"`
	Deploy   Check         `json:"deploy,omitempty"` // the check of a deploy that it has, if any
	Steps    []Step        `json:"steps"`
	// Unasked says why the checks that have no step were never come to. It is empty if the audit came to its end.
	Unasked string `json:"unasked,omitempty"`
}

// AfterStop is the When of a step that goes on from a plain stop.
const AfterStop = "after a stop"

// Step is one run of an audit, or the reason why a check has none.
type Step struct {
	Check   Check  `json:"check"`
	Program string `json:"program,omitempty"` // that it is aimed at
	// When sets it apart from a plain stop, as in "after KILL".
	When string `json:"when,omitempty"`

	// One of these three is set. Hindrance is why it could not be made, and Irrelevance why it need not be.
	Folder      string `json:"folder,omitempty"`
	Hindrance   string `json:"hindrance,omitempty"`
	Irrelevance string `json:"irrelevance,omitempty"`

	// IsExtra is set if the audit can hold without it, and IsAdvice if its faults are only advice too.
	IsExtra  bool `json:"extra,omitempty"`
	IsAdvice bool `json:"advice,omitempty"`
	// Guessed is the rules that rest on guessed markers, Advised those whose faults are advice, and Ignored those
	// that it has no say on.
	Guessed []scenarios.Rule `json:"guessed,omitempty"`
	Advised []scenarios.Rule `json:"advised,omitempty"`
	Ignored []scenarios.Rule `json:"ignored,omitempty"`
	// Loading has, for each program that waits for something as it starts, how long its start takes besides.
	Loading map[string]time.Duration `json:"loading_ns,omitempty"`
	// IsUpOnly is set if the way that it signals would be unfair to a program that is still starting.
	IsUpOnly bool `json:"up_only,omitempty"`
}

// Masked returns it as it is stored.
func (a Audit) Masked(known *mask.Secrets) Audit {
	command := known.Command(a.Command)
	a = secrets.Mask(known.Redactor(), a)
	a.Format, a.Command = probes.Format, command
	return a
}

// Save stores it, without its secrets, in place of what it was before.
func (a Audit) Save(dir string, known *mask.Secrets) error {
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		err = writeJSON(filepath.Join(dir, auditFile), a.Masked(known))
	}
	if err != nil {
		return cannotStore(dir, err)
	}
	return nil
}

// SaveDraft stores a text that has no secret.
func SaveDraft(dir, text string) error { return writeFile(filepath.Join(dir, DraftFile), []byte(text)) }

func openAudit(dir string) (*Audit, error) {
	audit := &Audit{}
	if err := readJSON(filepath.Join(dir, auditFile), audit); errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, step := range audit.Steps {
		if step.Folder != "" && (filepath.Base(step.Folder) != step.Folder || !filepath.IsLocal(step.Folder)) {
			return nil, fmt.Errorf("%s is damaged: it names a run outside its folder", filepath.Join(dir, auditFile))
		}
	}
	return audit, nil
}

// FindAudit returns the one in a folder or, as with a downloaded artifact, in the only folder below it. It returns nil
// if there is none.
func FindAudit(dir string) (audit *Audit, home string, err error) {
	if entries, _ := os.ReadDir(dir); len(entries) == 1 && entries[0].IsDir() { // what cannot be listed holds none
		dir = filepath.Join(dir, entries[0].Name())
	}
	audit, err = openAudit(dir)
	return audit, dir, err
}
