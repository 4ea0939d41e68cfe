// Package diagnose explains what a survey has found: misleading evidence, or a stop that went wrong.
package diagnose

import (
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/scenarios"
)

// diagnosers each look for one cause. They are in the order of the report.
var diagnosers = []func(*judge.Survey) []scenarios.Diagnosis{
	staleEvidence,
	misplacedEvidence,
	stopFileElsewhere,
	outputBuffered,
	markerLags,
	noHandler,
	stepNotSignalled,
	signalStuck,
	connectionsBlockExit,
	listenerClosedEarly,
	queuedConnectionReset,
	closedWithNoWarning,
	nothingInFlight,
}

// Of returns all that can be explained.
func Of(v *judge.Survey) (found []scenarios.Diagnosis) {
	for _, diagnose := range diagnosers {
		found = append(found, diagnose(v)...)
	}
	return found
}
