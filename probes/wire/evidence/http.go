package evidence

import (
	"context"
	"errors"

	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// HTTP is seen when a GET is answered with the status asked for.
const HTTP Name = "http"

// ErrStatus is a status that cannot be asked for.
var ErrStatus = errors.New("status goes only with http, and is from 100 to 599")

type answer struct{}

func (answer) Name() Name     { return HTTP }
func (answer) Traits() Traits { return Traits{Polled: true, ShowsService: true} }

func (answer) Validate(s Spec) error {
	if s.Status < 100 || s.Status > 599 {
		return ErrStatus
	}
	return httpget.Validate(s.Address)
}

func (answer) Holds(ctx context.Context, m *Matcher, scene Scene) bool {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	return httpget.Get(ctx, scene, m.Spec.Address).Status == m.Spec.Status
}
