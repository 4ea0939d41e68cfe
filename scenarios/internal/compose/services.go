package compose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/racewindow/racewindow/scenarios/topology"
)

// service is one of the file's, with the means to say where its attributes are.
type service struct {
	types.ServiceConfig
	reader *reader
}

func (s service) at(path string) topology.Place { return s.reader.sources.attribute(s.Name, path) }

func (s service) errorAt(path, format string, args ...any) error {
	return errorAt(s.at(path), format, args...)
}

func (s service) gap(path, what, outcome string) {
	s.reader.gaps.add(s.at(path), what, s.Name, outcome)
}

// runs reports whether there is such a service, enabled and with at least one copy.
func (r *reader) runs(name string) bool {
	config, enabled := r.project.Services[name]
	return enabled && config.GetScale() > 0
}

// inOrder compares services by where they are declared.
func (r *reader) inOrder(a, b string) int {
	rank := func(name string) int {
		if i := slices.Index(r.sources.order, name); i >= 0 {
			return i
		}
		return len(r.sources.order)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

// choose settles which services run, and puts each after those that it needs.
func (r *reader) choose() error {
	all := r.project.AllServices()
	if len(all) == 0 {
		return errorAt(r.sources.top("services"), "%w", errNoServices)
	}
	for _, name := range slices.SortedFunc(maps.Keys(all), r.inOrder) {
		s := service{all[name], r}
		if _, disabled := r.project.DisabledServices[name]; disabled {
			s.gap("profiles", s.profileWords(), "is not enabled, so nothing that has it runs")
			continue
		}
		if err := s.checkScale(); err != nil {
			return err
		}
		if r.runs(name) {
			if err := r.visit(s, nil); err != nil {
				return err
			}
		}
	}
	if len(r.services) == 0 {
		return errorAt(r.sources.top("services"),
			"no service would run, as each has 0 replicas or a profile that is not enabled; enable one, as by COMPOSE_PROFILES")
	}
	return nil
}

func (s service) profileWords() string {
	return "the profile " + s.reader.show(strings.Join(s.Profiles, " or "))
}

func (s service) checkScale() error {
	key := "deploy.replicas"
	if s.Scale != nil {
		key = "scale"
	}
	switch copies := s.GetScale(); {
	case copies < 0:
		return s.errorAt(key, "%s of %s is below 0; give it as 1", key, s.Name)
	case copies == 0:
		s.gap(key, key, "is 0, so no copy runs")
	case copies > 1:
		s.gap(key, key, topology.OneCopy)
	}
	return nil
}

// visit adds a service after its needs. waiting is the chain of services that led to it.
func (r *reader) visit(s service, waiting []string) error {
	if slices.ContainsFunc(r.services, func(done service) bool { return done.Name == s.Name }) {
		return nil
	}
	if err := s.checkNeeds(); err != nil {
		return err
	}
	waiting = append(slices.Clone(waiting), s.Name)
	for _, name := range s.needs() {
		if i := slices.Index(waiting, name); i >= 0 {
			return errorAt(s.placeOfNeed(name), "these services wait for each other: %s -> %s; remove one of the dependencies",
				strings.Join(waiting[i:], " -> "), name)
		}
		if err := r.visit(service{r.project.Services[name], r}, waiting); err != nil {
			return err
		}
	}
	r.services = append(r.services, s)
	return nil
}

// needs returns the services that run and that it depends on. compose-go has added to depends_on
// those of links, volumes_from and shared namespaces.
func (s service) needs() []string {
	names := slices.DeleteFunc(s.GetDependencies(), func(name string) bool { return !s.reader.runs(name) })
	if len(names) == 0 {
		return nil
	}
	slices.SortFunc(names, s.reader.inOrder)
	return names
}

func (s service) checkNeeds() error {
	project := s.reader.project
	for _, name := range slices.Sorted(maps.Keys(s.DependsOn)) {
		if _, enabled := project.Services[name]; enabled || !s.DependsOn[name].Required {
			continue
		}
		if disabled, found := project.DisabledServices[name]; found {
			return errorAt(s.placeOfNeed(name),
				"%s needs %s, which is left out; enable %s, or give the dependency `required: false`",
				s.Name, name, service{disabled, s.reader}.profileWords())
		}
		known := slices.SortedFunc(maps.Keys(project.Services), s.reader.inOrder)
		return errorAt(s.placeOfNeed(name), "%s needs %q, and there is no such service; name one of %s",
			s.Name, s.reader.show(name), strings.Join(known, ", "))
	}
	return nil
}

func (s service) placeOfNeed(name string) topology.Place {
	names := func(text string) bool { return text == name || strings.HasPrefix(text, name+":") }
	switch shared := types.ServicePrefix + name; {
	case slices.ContainsFunc(s.Links, names):
		return s.at("links." + name)
	case slices.ContainsFunc(s.VolumesFrom, names):
		return s.at("volumes_from." + name)
	case s.NetworkMode == shared:
		return s.at("network_mode")
	case s.Ipc == shared:
		return s.at("ipc")
	case s.Pid == shared:
		return s.at("pid")
	}
	return s.at("depends_on." + name)
}

// finishes reports whether some service waits for this one to complete.
func (s service) finishes() bool {
	return slices.ContainsFunc(s.reader.services, func(other service) bool {
		return other.DependsOn[s.Name].Condition == types.ServiceConditionCompletedSuccessfully
	})
}
