package judge

import "github.com/racewindow/racewindow/probes"

// Diagnosis explains misleading evidence, or a stop that went wrong.
type Diagnosis struct {
	Code    string
	Message string // what was seen, and the likely cause
	Next    string // the change to make
}

// diagnosers each look for one cause. They are in the order of the report.
var diagnosers = []func(*Survey) []Diagnosis{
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
func (v *Survey) Diagnoses() (found []Diagnosis) {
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
