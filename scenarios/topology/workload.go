package topology

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Workload is what a controller replaces as one: the containers of a pod, or one program.
type Workload struct {
	Name     string   `json:"name"`
	Kind     Kind     `json:"kind,omitempty"`
	Place    Place    `json:"place,omitzero"`
	Programs []string `json:"programs"` // by the names under which they are declared

	Replicas int      `json:"replicas"`
	Strategy Strategy `json:"strategy"`
	// Surge is how many there may be beyond Replicas, and Unavailable how many fewer may be ready.
	Surge       Share `json:"surge"`
	Unavailable Share `json:"unavailable"`
	// Kept is how many a rollout leaves as they are, as the partition of a StatefulSet does.
	Kept     int           `json:"kept,omitempty"`
	MinReady time.Duration `json:"min_ready_ns,omitempty"` // for which a new one must have been, to count
	Paused   bool          `json:"paused,omitempty"`

	// The rest is set once it is rolled.
	Lag   time.Duration `json:"lag_ns,omitempty"` // for which a replica has traffic once its stop has begun
	After []string      `json:"after,omitempty"`  // the workloads that are replaced before it
}

// Kind is that of a workload in a manifest.
type Kind string

// The kinds that have a controller which matters here.
const (
	Deployment  Kind = "Deployment"
	StatefulSet Kind = "StatefulSet"
	Job         Kind = "Job"
	CronJob     Kind = "CronJob"
)

// IsJob reports whether its pods are meant to complete.
func (k Kind) IsJob() bool { return k == Job || k == CronJob }

// Strategy is how replicas are replaced.
type Strategy string

// The strategies, of Kubernetes and then of Compose.
const (
	RollingUpdate Strategy = "RollingUpdate"
	Recreate      Strategy = "Recreate"
	OnDelete      Strategy = "OnDelete" // which replaces none
	StopFirst     Strategy = "stop-first"
	StartFirst    Strategy = "start-first"
)

// Share is a number of replicas, or a percentage of them.
type Share struct {
	Number    int
	IsPercent bool
}

// Quarter is the default of both shares in a Deployment.
var Quarter = Share{25, true}

// All is every replica.
var All = Share{100, true}

func (s Share) String() string {
	if s.IsPercent {
		return strconv.Itoa(s.Number) + "%"
	}
	return strconv.Itoa(s.Number)
}

// MarshalText writes it as a manifest does.
func (s Share) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads that.
func (s *Share) UnmarshalText(text []byte) error {
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	number, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 31)
	if err != nil {
		return fmt.Errorf("%q is neither a number of replicas nor a percentage, such as 1 or 25%%", text)
	}
	*s = Share{int(number), isPercent}
	return nil
}

// Fences returns the two shares as numbers. As in a Deployment, the surge is rounded up and the
// unavailable down, and if both come to 0 then one may be unavailable.
func (w Workload) Fences() (surge, unavailable int) {
	const whole = 100
	surge, unavailable = w.Surge.Number, w.Unavailable.Number
	if w.Surge.IsPercent {
		surge = (surge*w.Replicas + whole - 1) / whole
	}
	if w.Unavailable.IsPercent {
		unavailable = unavailable * w.Replicas / whole
	}
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	return surge, min(unavailable, w.Replicas)
}

// WaitsForExit reports whether an old replica counts until it has ended. For a Deployment it ceases
// to when its stop begins.
func (w Workload) WaitsForExit() bool { return w.Strategy != RollingUpdate || w.Kind == StatefulSet }

// TakesOver reports whether each new replica starts only once its old one has ended, and so can have that one's address.
func (w Workload) TakesOver() bool {
	surge, _ := w.Fences()
	return w.WaitsForExit() && surge == 0
}

// WorkloadOf returns that of a program, by its declared name, or nil.
func WorkloadOf(all []Workload, program string) *Workload {
	if i := slices.IndexFunc(all, func(w Workload) bool { return slices.Contains(w.Programs, program) }); i >= 0 {
		return &all[i]
	}
	return nil
}

// OneCopy ends the gap of a service whose replicas are not all run.
const OneCopy = "is not applied: one copy runs"
