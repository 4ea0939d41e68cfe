package main

import (
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/racewindow/racewindow/ci/internal/drive"
	"github.com/racewindow/racewindow/scenarios"
)

// modFile names a file of module versions under drivers, less its ".mod".
type modFile string

const (
	brokenVersions  modFile = "broken"  // each has a known bug
	fixedVersions   modFile = "fixed"   // the release that fixed it
	unfixedVersions modFile = "unfixed" // a recent release, whose known bug has no fix
	matureVersions  modFile = "mature"  // a recent release
)

// subject is one program: a Debian package, or a Go module under a driver.
type subject struct {
	name     string // of its scenario under programs
	debian   string
	module   string
	versions modFile

	// A reproduction counts only if it breaks rule. A mature program has none.
	rule         scenarios.Rule
	trials, jobs string
	signal       string // in place of its scenario's
}

const (
	gocron   = "github.com/go-co-op/gocron"
	fasthttp = "github.com/valyala/fasthttp"
	pond     = "github.com/alitto/pond"
	ants     = "github.com/panjf2000/ants"
)

var subjects = []subject{
	{name: "timeout", debian: "coreutils", rule: "orphans", trials: "1000"},
	{name: "bash", debian: "bash", rule: "leftovers", trials: "100"},
	{name: "gocron", module: gocron, versions: brokenVersions, rule: "starts_after_sentinel", trials: "100"},
	{name: "gocron", module: gocron, versions: fixedVersions, rule: "starts_after_sentinel", trials: "100"},
	{name: "fasthttp", module: fasthttp, versions: brokenVersions, rule: "exit_within", trials: "20"},
	{name: "fasthttp", module: fasthttp, versions: fixedVersions, rule: "exit_within", trials: "20"},
	{name: "pond", module: pond, versions: brokenVersions, rule: "crashes", trials: "300"},
	{name: "pond", module: pond, versions: fixedVersions, rule: "crashes", trials: "300"},
	{name: "viper", module: "github.com/spf13/viper", versions: unfixedVersions, rule: "intact", trials: "100"},
	{name: "ants", module: ants + "/v2", versions: matureVersions, trials: "100"},
	{name: "gocron-v2", module: gocron + "/v2", versions: matureVersions, trials: "100"},
	{name: "nginx", debian: "nginx", trials: "100"},
	{name: "supervisord", debian: "supervisor", trials: "20", jobs: "10"}, // it mostly sleeps
	{name: "tini", debian: "tini", trials: "100"},
	{name: "dumb-init", debian: "dumb-init", trials: "100"},
	{name: "sed", debian: "sed", trials: "100"},
	{name: "sqlite3", debian: "sqlite3", trials: "100"},
	{name: "sqlite3", debian: "sqlite3", trials: "100", signal: "KILL"},
	{name: "git", debian: "git", trials: "1000"},
}

func (s subject) version() string {
	if s.debian != "" {
		return string(drive.Must(exec.Command("dpkg-query", "-W", "-f", "${Version}", s.debian).Output()))
	}
	file := "ci/track-record/drivers/" + string(s.versions) + ".mod"
	_, rest, listed := strings.Cut(string(drive.Must(os.ReadFile(file))), s.module+" ")
	if !listed {
		log.Panicf("%s does not require %s", file, s.module)
	}
	return strings.Fields(rest)[0]
}
