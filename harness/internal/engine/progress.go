package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/jsonstream"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/racewindow/racewindow/probes/wire/limited"
)

// buildProgress is what a builder has said.
type buildProgress struct {
	log        limited.Tail
	imageID    string
	resolving  func(image string) // if set, is told of each that BuildKit looks for, perhaps more than once
	unresolved string             // the first that it could not find
}

// The fields that are read of BuildKit's StatusResponse, and of a step and a log in it. Its own
// package for them would bring all of gRPC into the go.mod of whoever imports the harness.
const (
	statusSteps protowire.Number = 1
	statusLogs  protowire.Number = 3
	stepName    protowire.Number = 3
	stepError   protowire.Number = 7
	logText     protowire.Number = 4
)

// resolvingStep matches the names of the steps that look for a base image, and for a `# syntax`.
var resolvingStep = regexp.MustCompile(`(?:load metadata for|resolve image config for) (?:docker-image://)?(\S+)$`)

// read takes in a message that is not plain text. One that it cannot decode is of no use to us.
func (p *buildProgress) read(message jsonstream.Message) {
	if message.ID != "moby.buildkit.trace" {
		var result struct{ ID string }
		if json.Unmarshal(*message.Aux, &result) == nil && result.ID != "" {
			p.imageID = result.ID
		}
		return
	}
	var status []byte
	_ = json.Unmarshal(*message.Aux, &status)
	for _, log := range fields(status, statusLogs) {
		_, _ = p.log.Write(slices.Concat(fields(log, logText)...)) // it takes all
	}
	for _, step := range fields(status, statusSteps) {
		match := resolvingStep.FindSubmatch(slices.Concat(fields(step, stepName)...))
		if match == nil || p.resolving == nil {
			continue
		}
		p.resolving(string(match[1]))
		if failure := slices.Concat(fields(step, stepError)...); len(failure) > 0 && !bytes.Contains(failure, []byte("context canceled")) {
			p.unresolved = cmp.Or(p.unresolved, string(match[1]))
		}
	}
}

// fields returns the values that a protobuf message has for a field of text or of messages.
func fields(message []byte, wanted protowire.Number) (values [][]byte) {
	for {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return values
		}
		if number == wanted && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			values = append(values, value)
		}
		message = message[size:]
	}
}

func (p *buildProgress) lastWords() string {
	const shown = 2000
	text := p.log.String()
	return strings.TrimSpace(text[max(0, len(text)-shown):])
}
