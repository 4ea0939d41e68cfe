package evidence

import (
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// This file reads what runtimes write of a fault that nothing caught. Each is known by a form that
// only the runtime's own last resort has, so that what a program catches and logs is none.

const (
	mostUncaught = 16
	// uncaughtStatus is that of a Python process whose main thread has died.
	uncaughtStatus = 1
	tracebackLine  = "Traceback (most recent call last):"
)

var (
	// Python's traceback begins at the frame that caught the exception.
	pythonFrame     = regexp.MustCompile(`^ +File "(.*)", line \d+, in (.*)$`)
	pythonException = regexp.MustCompile(`^([\w<>]+\.)+\w+(: |$)|^_?[A-Z]\w*[a-z]\w*(: |$)`)
	// These come before the traceback of a hook, a callback or a task, which has no frame of Python's own.
	pythonHeading = regexp.MustCompile(`^Exception ignored in (atexit callback|thread started by)|^Error in atexit\.|` +
		`Task exception was never retrieved$|unhandled exception during asyncio\.run\(\) shutdown$|` +
		`(^|[: ])(Exception in callback|exception calling callback for) `)
	// Finalisers of libraries often fail as the interpreter is taken apart, and lose nothing by that.
	pythonFinaliser = regexp.MustCompile(`^Exception ignored (in:|while calling deallocator) .*__del__`)
	pythonLibrary   = regexp.MustCompile(`/lib(64)?/python|-packages/`)
	pythonChain     = regexp.MustCompile(`^(During handling of the above exception|The above exception was the direct cause)`)

	jvmHeading = regexp.MustCompile(`Exception in thread ".*?" (.+)`)
	nodeFooter = regexp.MustCompile(`^Node\.js v[\d.]+$`)
	shellWords = regexp.MustCompile(`(?:^|: +(?:line \d+: +)?\d+ +)((?:Segmentation fault|Bus error|Illegal instruction|Floating point exception)\b.*)`)

	// One of these is in each line that begins or ends any of that. They spare most lines the patterns.
	telltales = []string{"xception", "Traceback", "atexit", "Node.js v", "panicked", " fault", "Bus error", "Illegal ins"}
)

// Uncaught picks such faults out of a program's output, line by line.
type Uncaught struct {
	found   []*probes.Uncaught
	streams map[string]*faultReader
}

// faultReader is how far one stream has come.
type faultReader struct {
	recent []string // its latest lines

	// Of a Python traceback.
	heading     int  // for so many more lines, one that begins is known to be uncaught
	isFinaliser bool // by that heading
	inTraceback bool
	lines       int // so far
	outermost   string
	unguarded   bool // it is that of a thread, a worker process or what a heading names
	wasHeaded   bool // the last was found by its heading, and may turn out to be only the cause of another

	last *probes.Uncaught // that was found
	open bool             // further lines can belong to that
}

// Found returns the first few and the latest.
func (u *Uncaught) Found() (all []probes.Uncaught) {
	for _, fault := range u.found {
		all = append(all, *fault)
	}
	return all
}

// Add takes the next line of a stream.
func (u *Uncaught) Add(line probes.OutputLine) {
	if u.streams == nil {
		u.streams = map[string]*faultReader{}
	}
	r := u.streams[line.Stream]
	if r == nil {
		r = &faultReader{}
		u.streams[line.Stream] = r
	}
	if len(r.recent) == 2*mostTraceLines {
		r.recent = append(r.recent[:0], r.recent[mostTraceLines:]...)
	}
	r.recent = append(r.recent, line.Text)

	r.extend(line.Text)
	r.heading--
	isTelling := slices.ContainsFunc(telltales, func(part string) bool { return strings.Contains(line.Text, part) })
	switch {
	case isTelling && r.wasHeaded && pythonChain.MatchString(line.Text):
		u.found = slices.DeleteFunc(u.found, func(fault *probes.Uncaught) bool { return fault == r.last })
		r.wasHeaded, r.heading = false, headingReach
	case isTelling || r.inTraceback:
		if fault, found := r.read(line.Text); found {
			fault.At = line.At
			if len(u.found) == mostUncaught {
				u.found = slices.Delete(u.found, mostUncaught/2, mostUncaught/2+1)
			}
			u.found = append(u.found, &fault)
			r.last, r.open = &fault, true
		}
	}
}

// headingReach is how many lines can lie between a heading and its traceback, and one more.
const headingReach = 4

// extend adds a line of its stack to a fault whose message comes first.
func (r *faultReader) extend(text string) {
	fault := r.last
	switch {
	case !r.open:
	case fault.Runtime == probes.Rust && len(fault.Lines) == 1 && strings.HasSuffix(fault.Message, ":"):
		fault.Message += " " + strings.TrimSpace(text)
		fault.Lines = append(fault.Lines, text)
	case fault.Runtime == probes.JVM && len(fault.Lines) < mostTraceLines &&
		(strings.HasPrefix(text, "\t") || strings.HasPrefix(text, "Caused by: ")):
		fault.Lines = append(fault.Lines, text)
	default:
		r.open = false
	}
}

func (r *faultReader) read(text string) (fault probes.Uncaught, found bool) {
	switch {
	case strings.HasSuffix(text, tracebackLine):
		if !r.inTraceback { // else several threads are writing theirs at once
			r.inTraceback, r.lines, r.outermost, r.unguarded = true, 0, "", false
		}
		r.wasHeaded = r.heading > 0
		r.unguarded = r.unguarded || r.wasHeaded
	case pythonHeading.MatchString(text), pythonFinaliser.MatchString(text):
		r.heading, r.isFinaliser = headingReach, pythonFinaliser.MatchString(text)
	case nodeFooter.MatchString(text):
		return r.nodeFault(), true
	}
	if match := jvmHeading.FindStringSubmatch(text); match != nil {
		return probes.Uncaught{Runtime: probes.JVM, Message: match[1], Lines: []string{text}}, true
	}
	if match := rustPanic.FindStringIndex(text); match != nil {
		return probes.Uncaught{Runtime: probes.Rust, Message: "panicked at " + text[match[1]:], Lines: []string{text}}, true
	}
	if match := shellWords.FindStringSubmatch(text); match != nil {
		return probes.Uncaught{Runtime: probes.Shell, Message: strings.Join(strings.Fields(match[1]), " "), Lines: []string{text}}, true
	}
	if !r.inTraceback {
		return probes.Uncaught{}, false
	}
	return r.readTraceback(strings.TrimPrefix(text, "  | ")) // as in that of an exception group
}

func (r *faultReader) readTraceback(text string) (fault probes.Uncaught, found bool) {
	const longestTraceback = 5_000 // lines; beyond that, its end has been missed
	r.lines++
	r.inTraceback = r.lines < longestTraceback
	if frame := pythonFrame.FindStringSubmatch(text); frame != nil {
		if r.outermost == "" {
			r.outermost = frame[2]
			r.unguarded = r.unguarded && (!r.isFinaliser || !pythonLibrary.MatchString(frame[1]))
		}
		r.unguarded = r.unguarded || frame[2] == "_bootstrap_inner" || frame[2] == "_bootstrap"
	}
	if r.outermost == "" || !pythonException.MatchString(text) {
		return probes.Uncaught{}, false
	}
	r.inTraceback = false
	fault = probes.Uncaught{Runtime: probes.Python, Message: text, Lines: r.latest(r.lines)}
	if !r.unguarded {
		fault.Status = uncaughtStatus
	}
	return fault, r.unguarded || r.outermost == "<module>" || r.outermost == "_run_module_as_main"
}

// nodeFault looks back from Node's last line, over the stack, to the line of source that it quotes.
func (r *faultReader) nodeFault() probes.Uncaught {
	const quoted = 2 // lines above the one that points at the source
	lines := r.latest(mostTraceLines)
	lines = lines[:len(lines)-1]
	fault := probes.Uncaught{Runtime: probes.Node, Message: "its message was not found", Lines: lines}
	for i, line := range slices.Backward(lines) {
		if pointer := strings.TrimSpace(line); pointer == "" || strings.Trim(pointer, "^") != "" {
			continue
		}
		fault.Lines = lines[max(0, i-quoted):]
		if next := slices.IndexFunc(lines[i+1:], func(l string) bool { return l != "" }); next >= 0 {
			fault.Message = lines[i+1+next]
		}
		return fault
	}
	// Nothing points at a source that is empty, as that of JSON.parse can be.
	if stack := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "    at ") }); stack > 0 {
		fault.Message = lines[stack-1]
	}
	return fault
}

func (r *faultReader) latest(n int) []string {
	return slices.Clone(r.recent[max(0, len(r.recent)-min(n, mostTraceLines)):])
}
