package compose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire"
)

// volumes are those that the programs mount, each under a name that is safe as a path element.
type volumes struct {
	all    []wire.Volume
	shared map[string]wire.Volume // by what the file knows them as
	// lent has, by service, the mounts that volumes_from copies.
	lent map[string][]wire.VolumeMount
}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

const longestName = 100

// add adds a volume under a free name like the one that it has, and returns that name.
func (v *volumes) add(volume wire.Volume) string {
	wish := strings.TrimLeft(unsafeInName.ReplaceAllString(volume.Name, "-"), ".-")
	if wish == "" {
		wish = "volume"
	}
	wish = wish[:min(len(wish), longestName)]
	// Some file systems take no account of case.
	isTaken := func(other wire.Volume) bool { return strings.EqualFold(other.Name, volume.Name) }
	volume.Name = wish
	for n := 2; slices.ContainsFunc(v.all, isTaken); n++ {
		volume.Name = fmt.Sprintf("%s-%d", wish, n)
	}
	v.all = append(v.all, volume)
	return volume.Name
}

// share returns the volume that is known by the key, which it adds if it is the first to ask.
func (v *volumes) share(key string, volume wire.Volume) wire.Volume {
	if _, known := v.shared[key]; !known {
		volume.Name = v.add(volume)
		v.shared[key] = volume
	}
	return v.shared[key]
}
