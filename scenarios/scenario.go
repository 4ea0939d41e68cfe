// Package scenarios says what to do to a target and what must hold: the
// [Scenario], its loader and schema, the stoppers and the rules.
//
// Load one with [Load], or fill one in, and give it to package harness.
package scenarios

import (
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/internal/document"
)

// Scenario is a scenario file. The json tags are its keys. A nil or zero field
// is unset; [Scenario.WithDefaults] fills those in.
type Scenario struct {
	Format   int                      `json:"format,omitempty" jsonschema_description:"Set in scenarios that racewindow stores with a run."`
	Version  int                      `json:"version,omitempty" jsonschema_description:"The version of this file's format: 1."`
	Secrets  []string                 `json:"secrets,omitempty" jsonschema_description:"Variables of the caller's. ${NAME} stands for one anywhere in this file, and its value is never stored."`
	Target   Target                   `json:"target,omitzero" jsonschema_description:"The program under test."`
	From     string                   `json:"from,omitempty" jsonschema_description:"In place of target: a Compose file or a Kubernetes manifest."`
	Workload string                   `json:"workload,omitempty" jsonschema_description:"NAME or KIND/NAME, if that manifest has several."`
	Profiles []string                 `json:"profiles,omitempty" jsonschema_description:"The profiles of that Compose file to enable."`
	Programs Programs                 `json:"programs,omitempty" jsonschema_description:"In place of target: several programs, by name. With from, it adds to that."`
	Services []Service                `json:"services,omitempty" jsonschema_description:"Programs the target needs, fresh for each trial."`
	Ready    *Evidence                `json:"ready,omitempty" jsonschema_description:"When the target is up. Default: the port of its load; else when its processes, threads, handlers and listeners have stopped changing."`
	Load     Traffic                  `json:"load,omitzero" jsonschema_description:"What keeps the target busy from ready on: one client, or a list."`
	Stop     Stop                     `json:"stop,omitzero" jsonschema_description:"How the target is stopped."`
	Reload   *Reload                  `json:"reload,omitempty" jsonschema_description:"Reload it in place of the stop: by a signal, or by a command."`
	Rollout  *Rollout                 `json:"rollout,omitempty" jsonschema_description:"Replace some programs in place of the stop, while the others stay up."`
	Sentinel *Evidence                `json:"sentinel,omitempty" jsonschema_description:"What the target produces to show that it is stopping."`
	Workers  Workers                  `json:"workers,omitzero" jsonschema_description:"How the start and end of a worker show."`
	Events   map[probes.Name]Evidence `json:"events,omitempty" jsonschema_description:"Further evidence, by a name for expect.order and expect.within."`
	Restart  *Restart                 `json:"restart,omitempty" jsonschema_description:"Launch it again on what the stop has left: true, or until and within."`
	Work     Work                     `json:"work,omitzero" jsonschema_description:"The ids that must survive, for expect.lost and expect.doubled."`
	Chaos    Chaos                    `json:"chaos,omitzero" jsonschema_description:"Disturbance to run under."`
	Expect   Expect                   `json:"expect,omitzero" jsonschema_description:"The rules. Numbers are the most allowed in any one trial."`
	Trials   int                      `json:"trials,omitempty" jsonschema_description:"How many trials. Default: 100."`

	source *document.Document // nil for a scenario built in code
}

// Target is the program under test.
type Target struct {
	Command    Command           `json:"command,omitempty" jsonschema_description:"A string, split as a shell would, or a list. No shell runs."`
	Dir        string            `json:"dir,omitempty" jsonschema_description:"The target's files; each trial has a fresh copy. Default: this file's folder."`
	Shared     []string          `json:"shared,omitempty" jsonschema_description:"Paths that both sides of a comparison take from the working tree."`
	Image      string            `json:"image,omitempty" jsonschema_description:"An image to run in. Default: the host's programs."`
	Dockerfile string            `json:"dockerfile,omitempty" jsonschema_description:"A Dockerfile to build the image from."`
	Build      string            `json:"build,omitempty" jsonschema_description:"Run by sh, once a side, in a copy of dir."`
	Setup      string            `json:"setup,omitempty" jsonschema_description:"Run by sh before each trial, untimed."`
	Mounts     []string          `json:"mounts,omitempty" jsonschema_description:"HOST[:PATH], read-only."`
	Env        map[string]string `json:"env,omitempty" jsonschema_description:"Variables. ${VAR} reads the caller's environment."`
	Cwd        string            `json:"cwd,omitempty" jsonschema_description:"The working folder. Default: dir."`
	User       string            `json:"user,omitempty" jsonschema_description:"USER[:GROUP], by name or id. Needs the docker runtime."`
	Network    bool              `json:"network,omitempty" jsonschema_description:"Give the target more than loopback."`
	TTY        bool              `json:"tty,omitempty" jsonschema_description:"Give the target a terminal, so that it does not buffer its output."`
	Memory     Size              `json:"memory,omitempty" jsonschema_description:"How much each program may use before racewindow kills it, as in 8GiB. Default: 4GiB."`
	Finishes   *bool             `json:"finishes,omitempty" jsonschema_description:"It ends by itself, so it is stopped anywhere from exec to its exit. Found out if unset."`
}

// Service is a program that runs beside the target, never signalled or counted.
type Service struct {
	Command Command   `json:"command"`
	Ready   *Evidence `json:"ready,omitempty" jsonschema_description:"tcp, http, file, or a line of its output."`

	Build string            `json:"build,omitempty" jsonschema_description:"Run by sh, once a side. Each trial starts from a fresh copy of all that it leaves."`
	Env   map[string]string `json:"env,omitempty" jsonschema_description:"Variables, on top of the target's. ${VAR} reads the caller's environment."`
	User  string            `json:"user,omitempty" jsonschema_description:"USER[:GROUP], by name or id, for its build too. Needs the docker runtime."`

	Image string `json:"image,omitempty" jsonschema_description:"Run in this image, and not on the target's files."`
	Host  bool   `json:"host,omitempty" jsonschema_description:"Run on this machine's programs, and not on the target's image."`
}

// Stop is how the target is stopped.
type Stop struct {
	As      Stoppers      `json:"as,omitempty" jsonschema_description:"A real stopper whose defaults to use, or a list to run under each."`
	Signal  probes.Signal `json:"signal,omitempty" jsonschema_description:"Default: the image's STOPSIGNAL, or TERM."`
	File    string        `json:"file,omitempty" jsonschema_description:"Make this file instead of signalling."`
	Command string        `json:"command,omitempty" jsonschema_description:"Run this by sh instead of signalling."`
	To      probes.Scope  `json:"to,omitempty" jsonschema:"enum=process,enum=group,enum=all,enum=children"`
	Delay   *Range        `json:"delay,omitempty" jsonschema_description:"From ready to the signal. Default: 0ms..20ms; under load, 50ms..150ms from the first served answer; in a sweep, 0s..1s; for a target that finishes, its run time."`
	Again   *Range        `json:"again,omitempty" jsonschema_description:"From the first signal to a second, or from a reload to what interrupts it."`
	Grace   *Duration     `json:"grace,omitempty" jsonschema_description:"From the signal to KILL. Default: 10s."`
	Settle  *Duration     `json:"settle,omitempty" jsonschema_description:"How long a process may outlive the target. Default: 100ms."`
	PID1    *bool         `json:"pid1,omitempty" jsonschema_description:"Run the target as PID 1."`
	PreStop string        `json:"pre_stop,omitempty" jsonschema_description:"Run by sh before the signal, out of the grace."`

	AgainSignal probes.Signal `json:"again_signal,omitempty" jsonschema_description:"The second signal. Default: the first. With it, again defaults to 0ms..20ms."`

	Lag   *Duration `json:"lag,omitempty" jsonschema_description:"How long after the stop begins the load still opens connections, all of which must be served. Default in a rollout of Kubernetes: 1s."`
	Skew  *Duration `json:"skew,omitempty" jsonschema_description:"How long a signal may be held back where nothing orders two programs. Default: 250ms."`
	Aim   string    `json:"aim,omitempty" jsonschema_description:"The one of several programs that a sweep aims at, that is reloaded, and that times are measured from."`
	Evict *bool     `json:"evict,omitempty" jsonschema_description:"Stop the pod of a Job, and do not wait for it to complete. Default: only if the scenario speaks of a stop."`
}

// Dating is what dates a worker's start.
type Dating string

// The ways to date a start.
const (
	ByMarker Dating = "marker"
	ByFork   Dating = "fork"
)

// Workers is how workers show.
type Workers struct {
	Start   *Evidence `json:"start,omitempty"`
	Done    *Evidence `json:"done,omitempty"`
	DatedBy Dating    `json:"dated_by,omitempty" jsonschema:"enum=marker,enum=fork" jsonschema_description:"fork dates a start by the fork of the process that wrote its marker."`
}

// Chaos is the disturbance under which the target runs.
type Chaos struct {
	CPU   int    `json:"cpu,omitempty" jsonschema_description:"How many busy neighbours."`
	CPUs  int    `json:"cpus,omitempty" jsonschema_description:"Pin the target to so many cores."`
	Pause *Range `json:"pause,omitempty" jsonschema_description:"Freeze the target for this long at seeded moments."`

	Freeze *Names `json:"freeze,omitempty" jsonschema_description:"Programs that hang, from the first signal on."`
	Kill   *Names `json:"kill,omitempty" jsonschema_description:"Programs that are gone, from the first signal on."`
}

// Expect is the rules.
type Expect struct {
	Window              *Duration       `json:"window,omitempty" jsonschema_description:"From the signal to the sentinel."`
	LateStarts          *int            `json:"late_starts,omitempty" jsonschema_description:"Starts after the signal."`
	StartsAfterSentinel *int            `json:"starts_after_sentinel,omitempty"`
	Starts              *int            `json:"starts,omitempty" jsonschema_description:"Starts in all."`
	Duplicates          *int            `json:"duplicates,omitempty" jsonschema_description:"Starts of an id that had started before."`
	LastStart           *Duration       `json:"last_start,omitempty" jsonschema_description:"From the signal to the last start."`
	Unfinished          *int            `json:"unfinished,omitempty" jsonschema_description:"Workers started and never done."`
	DroppedRequests     *int            `json:"dropped_requests,omitempty" jsonschema_description:"Requests that the server took on and the stop left unserved. Default under load: 0."`
	KeepsServing        *Duration       `json:"keeps_serving,omitempty" jsonschema_description:"Requests sent this long after the signal are still served."`
	Orphans             *int            `json:"orphans,omitempty" jsonschema_description:"Processes that outlive the target, or that handle the signal and are cut off with PID 1. Default: 0."`
	ExitWithin          *Duration       `json:"exit_within,omitempty" jsonschema_description:"From the signal to the exit. Default: stop.grace, unless exit allows KILL."`
	ReadyWithin         *Duration       `json:"ready_within,omitempty" jsonschema_description:"From the launch to ready."`
	Exit                []Ending        `json:"exit,omitempty" jsonschema_description:"The exit codes, or signals to die of, that are allowed. Default: 0, the stop's own signal, or 128 plus its number."`
	Leftovers           []string        `json:"leftovers,omitempty" jsonschema_description:"Globs that must match nothing at the end."`
	Order               [][]probes.Name `json:"order,omitempty" jsonschema_description:"Chains of events: the last of each before the first of the next."`
	Within              []Interval      `json:"within,omitempty" jsonschema_description:"The most time between two events."`
	Check               string          `json:"check,omitempty" jsonschema_description:"Run by sh in the trial's files; its exit status is the verdict."`
	Crashes             *int            `json:"crashes,omitempty" jsonschema_description:"Fatal signals, panics and uncaught exceptions, in any process or thread. Default: 0."`
	CutStreams          *int            `json:"cut_streams,omitempty" jsonschema_description:"Streams that end after the signal without their protocol's goodbye. Default under load: 0."`
	EndedStreams        *int            `json:"ended_streams,omitempty" jsonschema_description:"Streams that a reload or a rollout ends, even politely. Not judged unless set."`
	Downtime            *Duration       `json:"downtime,omitempty" jsonschema_description:"The longest gap in the service that a reload or a rollout may make. Default: none, but any where Compose stops first."`
	LoadExit            []Ending        `json:"load_exit,omitempty" jsonschema_description:"How load.command may end, short of dying of racewindow's own TERM. Unset, a failure in the stop is inconclusive."`
	Recovers            *bool           `json:"recovers,omitempty" jsonschema_description:"The second life gets ready, and reaches restart.until. Default with restart: true."`
	Lost                *int            `json:"lost,omitempty" jsonschema_description:"Ids that were accepted and not kept."`
	Doubled             *int            `json:"doubled,omitempty" jsonschema_description:"Ids that were kept more than once."`
	Intact              []Intact        `json:"intact,omitzero" jsonschema_description:"Files that the stop must not leave half written. Default: those that a target which finishes replaces, or the documents in the folder of a service; [] checks none."`
	StoppedInUse        *int            `json:"stopped_in_use,omitempty" jsonschema_description:"Times that a program sent to, or tried to connect to, one that had exited. Default: 0, but for a poll that goes on in a declared order."`
	CheckOn             Files           `json:"check_on,omitzero" jsonschema_description:"On whose files the check runs. A file can say that as check: {command: …, host: true}."`
}

// Interval is the most time allowed between two events.
type Interval struct {
	From probes.Name `json:"from"`
	To   probes.Name `json:"to"`
	Max  *Duration   `json:"max"`
}
