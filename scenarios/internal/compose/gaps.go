package compose

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// gap reads "PLACE: WHAT of OWNERS OUTCOME". All who set the same thing share one.
type gap struct {
	what    string
	outcome string
	owners  []owner
}

// owner is a service, or a volume or the like. It has no name if the gap is the whole file's.
type owner struct {
	name  string
	place topology.Place
}

type gaps []gap

func (g *gaps) add(place topology.Place, what, name, outcome string) {
	i := slices.IndexFunc(*g, func(known gap) bool { return known.what == what && known.outcome == outcome })
	if i < 0 {
		i = len(*g)
		*g = append(*g, gap{what: what, outcome: outcome})
	}
	known := &(*g)[i]
	if !slices.ContainsFunc(known.owners, func(o owner) bool { return o.name == name }) {
		known.owners = append(known.owners, owner{name, place})
	}
}

// list words the gaps, in the order of their lines.
func (g gaps) list() []topology.Gap {
	for _, one := range g {
		slices.SortStableFunc(one.owners, byPlace)
	}
	slices.SortStableFunc(g, func(a, b gap) int { return byPlace(a.owners[0], b.owners[0]) })
	var list []topology.Gap
	for _, one := range g {
		list = append(list, topology.Gap{Code: topology.NotHonoured, Message: words.OneLine(one.String())})
	}
	return list
}

func byPlace(a, b owner) int {
	return cmp.Or(cmp.Compare(a.place.File, b.place.File), cmp.Compare(a.place.Line, b.place.Line))
}

func (g gap) String() string {
	first := g.owners[0]
	if first.name == "" {
		return fmt.Sprintf("%s: %s %s", first.place, g.what, g.outcome)
	}
	var names []string
	for _, o := range g.owners {
		if o.place == first.place {
			names = append(names, o.name)
		} else {
			names = append(names, fmt.Sprintf("%s (%s)", o.name, o.place))
		}
	}
	return fmt.Sprintf("%s: %s of %s %s", first.place, g.what, words.All(names), g.outcome)
}

// show makes a value of the file fit for a message.
func (r *reader) show(value string) string { return words.OneLine(value) }

// showPath is show for a path of the host, which is given from the file's folder if it lies there.
func (r *reader) showPath(path string) string {
	if filepath.IsAbs(path) && paths.Within(path, r.sources.dir) {
		path = r.sources.name(path)
	}
	return r.show(path)
}
