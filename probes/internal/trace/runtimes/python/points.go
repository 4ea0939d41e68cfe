//go:build linux

package python

import (
	"regexp"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
)

// The fields of a frame.
const (
	fileField = iota
	lineField
	functionField
	firstLineField
)

// meetings matches the calls by which threads, a handler or a loop's callbacks can tell of each other.
var meetings = regexp.MustCompile(`^(acquire|release|locked|__a?enter__|__a?exit__|wait|wait_for|notify(_all)?|set|clear|is_set|` +
	`(put|get)_nowait|put|_put|_get|append(left)?|pop(left)?|start(_new_thread)?|join|submit|shutdown|close|flush|` +
	`cancel|cancelled|done|set_result|set_exception|sleep|select|poll|fork|kill|waitpid)$`)

// pureTypes have methods of those names that meet nobody.
var pureTypes = regexp.MustCompile(`^(str|bytes|bytearray|list|dict)\.`)

func (py *interpreter) frames(stack []runtimes.Fields) (frames []probes.Frame) {
	for _, fields := range stack {
		frame := probes.Frame{Location: probes.Location{Line: fields.Number(lineField), Function: fields.Text(functionField)}}
		frame.File, frame.Origin = stacks.PythonFile(fields.Text(fileField), py.process.Dir)
		frames = append(frames, frame)
	}
	stacks.MarkPythonLauncher(frames)
	return frames
}

// pointOf reads a message that has the point's frame and, in a library, that of its caller. A library's
// passes count for each caller apart, or the start of two threads would use up those of Event.wait.
func (py *interpreter) pointOf(m runtimes.Message, thread int) (point runtimes.Point) {
	if len(m.Stacks) == 0 || len(m.Stacks[0].Frames) == 0 {
		return point
	}
	frames := py.frames(m.Stacks[0].Frames)
	point.Location, point.Origin = frames[0].Location, frames[0].Origin
	point.Anchor.First = m.Stacks[0].Frames[0].Number(firstLineField)
	if len(frames) > 1 {
		point.Within = frames[1].String()
	}
	callee := m.Head.Text(2)
	method := callee[strings.LastIndexByte(callee, '.')+1:]
	point.Meets = meetings.MatchString(method) && !pureTypes.MatchString(callee)
	point.Detail = map[string]string{
		"start":  "as it begins",
		"call":   "as it calls " + method,
		"return": "after " + method,
		"turn":   "as its loop turns",
	}[m.Head.Text(1)]
	point.Strand, point.TakesSignals = uint64(thread), m.Head.Number(3) == 1
	return point
}
