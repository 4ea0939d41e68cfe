package judge

import (
	"github.com/racewindow/racewindow/internal/httpget"
	"github.com/racewindow/racewindow/probes"
)

// Served counts the requests that were served in a trial, before the signal or after.
func Served(t *probes.Trial) (served int) {
	for status, n := range t.Earlier {
		if httpget.Serves(status) {
			served += n
		}
	}
	for _, requests := range t.Requests {
		if requests.Answer == probes.Served {
			served += requests.Count
		}
	}
	return served
}
