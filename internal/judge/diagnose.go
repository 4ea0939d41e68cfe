package judge

import (
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// diagnosers each look for one cause. They are in the order of the report.
var diagnosers = []func(*Survey) []scenarios.Diagnosis{
	staleEvidence,
	misplacedEvidence,
	stopFileElsewhere,
	outputBuffered,
	markerLags,
	noHandler,
	signalStuck,
	connectionsBlockExit,
	listenerClosedEarly,
	queuedConnectionReset,
	closedWithNoWarning,
	nothingInFlight,
}

// Diagnoses returns what the survey can explain.
func (v *Survey) Diagnoses() (found []scenarios.Diagnosis) {
	for _, diagnose := range diagnosers {
		found = append(found, diagnose(v)...)
	}
	return found
}

// activity is what the diagnostic trial saw; without one, nothing.
func (v *Survey) activity() probes.Activity {
	if v.diagnostic == nil || v.diagnostic.Activity == nil {
		return probes.Activity{}
	}
	return *v.diagnostic.Activity
}
