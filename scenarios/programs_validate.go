package scenarios

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/topology"
)

const maxPrograms = 100

var programName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,62}$`)

// ofAProgram are the events that each of several programs has.
var ofAProgram = []probes.Name{probes.Ready, probes.PreStop, probes.Stopped, probes.Exited}

// loneOrSeveral refuses the keys that mean nothing for what the scenario has.
func (c *checker) loneOrSeveral() {
	if !c.HasPrograms() {
		for key, set := range map[string]bool{
			"stop.aim":              c.Stop.Aim != "",
			"stop.skew":             c.Stop.Skew != nil,
			"stop.evict":            c.Stop.Evict != nil,
			"chaos.freeze":          c.Chaos.Freeze != nil,
			"chaos.kill":            c.Chaos.Kill != nil,
			"expect.stopped_in_use": c.Expect.StoppedInUse != nil,
		} {
			c.refuse(set, key, "needs programs or from")
		}
		for _, e := range c.owned() {
			c.refuse(e.Of != "", e.Key+".of", "needs programs or from")
		}
	}
	c.refuse(c.Workload != "" && c.From == "", "workload", "picks one in the manifest under from")
	c.refuse(len(c.Profiles) > 0 && c.From == "", "profiles", "are those of the Compose file under from")
}

func (c *checker) several() {
	t := c.Target
	isOwn := len(t.Command) > 0 || t.Image+t.Dockerfile+t.Cwd+t.User != "" || t.TTY || t.Finishes != nil
	c.refuse(isOwn, "target", "give target, or programs or from, not both; beside those it takes only "+
		"dir, shared, build, setup, mounts, env and memory")
	c.refuse(t.Network, "target.network", noNetwork)
	c.refuse(len(c.Programs) > maxPrograms, "programs", fmt.Sprintf("may have at most %d", maxPrograms))
	for i, p := range c.Programs {
		c.refuse(slices.IndexFunc(c.Programs, func(other Program) bool { return other.Name == p.Name }) < i, p.key(), "is given twice")
		c.program(p)
	}
	for _, stopper := range c.Stop.As {
		known := topology.Stoppers[string(stopper)]
		c.refuse(stopper.validate() == nil && known.Order == nil && known.Disk == "", "stop.as",
			fmt.Sprintf("%s stops one program; several are stopped as compose, kubernetes, systemd or systemd-mixed", stopper))
	}
	const forOne = "is for a lone target"
	c.refuse(c.Ready != nil, "ready", forOne+"; each of several has its own, as in programs.NAME.ready")
	c.refuse(c.Stop.PreStop != "", "stop.pre_stop", forOne+"; each of several has its own, as in programs.NAME.stop.pre_stop")
	c.refuse(c.Workers.DatedBy == ByFork && c.Workers.Start != nil && c.Workers.Start.Of != c.focus(),
		"workers.dated_by", "fork needs workers.start.of, and that must be the program that the scenario is about")
	if c.From == "" && c.err == nil {
		own := &topology.Topology{Origin: topology.Scenario}
		for _, p := range c.Programs {
			own.Programs = append(own.Programs, topology.Program{Name: p.Name, Needs: p.Needs, Finishes: p.Finishes != nil && *p.Finishes})
		}
		c.names(own)
	}
}

const noNetwork = "several programs have a network with only each other on it"

func (c *checker) program(p Program) {
	key := p.key()
	c.refuse(!programName.MatchString(p.Name), key, "a name has letters, digits, '_', '.' and '-', and at most 63")
	c.refuse(c.From == "" && len(p.Command) == 0 && !p.hasImage(), key, "needs a command, an image or a dockerfile")
	c.files(key, Target{
		Command: p.Command, Dir: p.Dir, Shared: p.Shared, Image: p.Image, Dockerfile: p.Dockerfile,
		Build: p.Build, Mounts: p.Mounts, Env: p.Env,
	})
	c.refuse(p.Host && p.hasImage(), key+".host", "give an image or host, not both")
	c.refuse(p.Network, key+".network", noNetwork)
	if p.Ready != nil {
		c.check(key+".ready", p.Ready.validate())
		c.path(key+".ready", p.Ready.Spec().Path)
		c.refuse(p.Ready.Of != "" && p.Ready.Of != p.Name, key+".ready.of", "a program is ready by its own evidence")
		c.refuse(p.Finishes != nil && *p.Finishes, key+".ready", "one that finishes is ready when it has")
	}
	c.check(key+".stop.to", oneOf("scope", p.Stop.To, probes.ToProcess, probes.ToGroup, probes.ToAll, probes.ToChildren))
	c.refuse(p.Stop.Signal != "" && p.Stop.Signal.Number() == 0, key+".stop.signal", "is not a signal")
	c.path(key+".stop.file", p.Stop.File)
	c.oneWayToStop(key+".stop", p.Stop.Signal, p.Stop.File, p.Stop.Command)
	c.refuse(p.Stop.Grace != nil && *p.Stop.Grace == 0, key+".stop.grace", "must be longer than 0s")
}

// names checks all that names a program, once those are known.
func (c *checker) names(whole *topology.Topology) {
	known := whole.Names()
	for _, p := range c.Programs {
		for i, name := range p.Needs {
			c.check(fmt.Sprintf("%s.needs.%d", p.key(), i), oneOf("program", cmp.Or(name, " "), known...))
		}
	}
	if c.err != nil {
		return
	}
	c.cycle(whole)
	stopped := func(key, name string) {
		c.check(key, oneOf("program", name, known...))
		c.refuse(whole.Program(name) != nil && whole.Program(name).Finishes, key, name+" finishes before the stop")
	}
	stopped("stop.aim", c.Stop.Aim)
	for _, e := range c.owned() {
		c.check(e.Key+".of", oneOf("program", e.Of, known...))
	}
	harmed := slices.Concat(c.Chaos.Freeze.List(), c.Chaos.Kill.List())
	for i, name := range harmed {
		key := "chaos.kill"
		if i < len(c.Chaos.Freeze.List()) {
			key = "chaos.freeze"
		}
		stopped(key, cmp.Or(name, " "))
		c.refuse(slices.Index(harmed, name) < i, key, name+" is listed twice")
		c.refuse(name == c.focus(), key, name+" is the program that the scenario is about, and would get no signal")
	}
	isStopped := func(p topology.Program) bool { return !p.Finishes && !slices.Contains(harmed, p.Name) }
	c.refuse(!slices.ContainsFunc(whole.Programs, isStopped), "programs", "there is none left to stop")

	for key, name := range c.hosts() {
		stopped(key, name)
	}
	if c.Rollout == nil { // whose replicas have names of their own
		c.eventsOf(known)
	}
}

func (c *checker) eventsOf(programs []string) {
	var events []probes.Name
	for _, name := range programs {
		for _, event := range ofAProgram {
			events = append(events, event.Of(name))
		}
	}
	c.eventNames(events)
}

func (c *checker) cycle(whole *topology.Topology) {
	cycle := whole.Cycle()
	if cycle == nil {
		return
	}
	key := "programs"
	if i := slices.IndexFunc(cycle, func(name string) bool { return len(c.Programs.named(name).Needs) > 0 }); i >= 0 {
		key = c.Programs.named(cycle[i]).key() + ".needs"
	}
	c.refuse(true, key, "these wait for each other in a cycle, so none can start: "+strings.Join(cycle, " → "))
}

// elsewhere checks on whose files a helper runs.
func (c *checker) elsewhere(key string, files Files) {
	c.refuse(files.Image != "" && files.Host, key+".host", "give image or host, not both")
	c.refuse(files.In != "" && files != Files{In: files.In}, key+".in", "goes with no image and no host")
}

// owned lists all the evidence that can say whose it is.
func (c *checker) owned() []Declared {
	all := c.Declared()
	if c.Restart != nil && c.Restart.Until != nil {
		all = append(all, Declared{*c.Restart.Until, probes.Until, string(probes.Until)})
	}
	if c.Reload != nil && c.Reload.Until != nil && c.Reload.Until.Of != "" { // else it is the reloaded one's
		all = append(all, Declared{*c.Reload.Until, probes.Reloaded, string(probes.Reloaded)})
	}
	return all
}
