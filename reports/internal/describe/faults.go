package describe

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

// This file gives each fault its cause, its place and its cure.

func (x side) faults(findings []finding) (all []summary.Fault) {
	for _, f := range x.Faults {
		i := slices.IndexFunc(findings, func(found finding) bool {
			return found.Rule == f.Rule && judge.SameWay(found.violation.Subject, f.Subject)
		})
		if i >= 0 && x.Model.Disk != "" && findings[i].violation.Program == f.Program { // what was left must fit the point
			f = new(*f)
			f.Ruling, f.Example = findings[i].violation, findings[i].example
		}
		told := x.fault(f)
		if i >= 0 {
			x.addCase(&told, findings[i])
		} else if x.Reproduction != nil && x.Reproduction.Trace().Hit != nil && f.Rule == x.Run.Manifest.Rule {
			x.addPoint(&told, x.Reproduction.Trial, x.Replay.Whereabouts)
		}
		all = append(all, told)
	}
	return all
}

func (x side) fault(f *analysis.Fault) summary.Fault {
	harm, _ := rules.HarmOf(f.Rule)
	told := summary.Fault{
		Rule: f.Rule, Program: x.Model.Outline.Declared(f.Program), Used: f.Used, Subject: f.Subject, Follows: f.Follows,
		Cause: strings.TrimSuffix(cmp.Or(f.Plainly, f.Reason), "; the limit is 0"), Cure: harm.Cure,
		Share: words.Of(f.Trials, x.Trials, "trial"),
	}
	if i := slices.IndexFunc(x.Rules, func(r analysis.RuleResult) bool { return r.Rule == f.Rule }); i >= 0 && x.Rules[i].Tested >= f.Trials {
		told.Share = words.Of(f.Trials, x.Rules[i].Tested, "trial")
	}
	life := x.Model.Read(f.Example.Trial).LifeOf(f.Program)
	isHang := f.Example.Life(f.Program, f.Life).AtKill != nil && x.Model.Rule(f.Rule).BrokenByWaiting
	told.Signs = summary.Signs{
		Always: f.Trials == x.Trials, Killed: isHang, LostSignal: isHang && f.Life == 0 && life.SignalDropped(),
		Wraps: life.IsShell(), Threw: len(f.Trace) > 0, NeverCame: f.NeverCame, InStartUp: x.IsOfStartUp(f), Latest: f.Latest,
		Cold: f.Cold, InSecondStop: f.Life > 0 && f.Rule != "recovers",
	}
	servedOn := 0
	if isHang && f.Life == 0 && x.Model.Outline.IsLone() {
		servedOn = judge.ServedUntilKill(f.Example.Trial)
	}
	if servedOn > 0 { // so where it stood then is mere chance
		told.Remarks = []string{"It never stopped serving: it answered " + words.Count(servedOn, "request") + " that came after the signal."}
		told.Cure = "Have the signal stop every process that serves. A worker can miss one that comes before it has set its own handler: " +
			"block the signal until then, or send it again."
	} else if isHang && f.Diagnosis == nil && !told.Signs.LostSignal {
		tellWait(&told, analysis.WaitOf(f.Example.Life(f.Program, f.Life)))
	}
	if signal, wasSent := life.First(probes.Stopped); told.Waits != "" && f.Life == 0 && wasSent {
		for _, line := range life.Output {
			if line.At > signal.At {
				told.Said = cmp.Or(strings.TrimSpace(line.Text), told.Said)
			}
		}
	}
	for _, remark := range f.Remarks {
		if cure, isCure := strings.CutPrefix(remark, judge.CurePrefix); isCure {
			told.Cure = capitalised(cure)
		} else if f.Rule != "crashes" || life.EndedWell() || !strings.HasPrefix(remark, "If ") { // nobody dies so by design
			told.Remarks = append(told.Remarks, remark)
		}
	}
	if other := analysis.OtherWaitOf(f.Example.Life(f.Program, f.Life)); told.Waits != "" && other.PID != 0 {
		var there summary.Fault
		tellWait(&there, other)
		told.Remarks = append(told.Remarks, fmt.Sprintf("Its process %d (%s) had not ended either: %s.", other.PID, other.Process, there.Waits))
	}
	if isHang {
		told.Remarks = append(told.Remarks, explainStorm(f.Example)...)
	} else if harm.Role == rules.Suffers { // a server may have recovered from it
		told.Remarks = append(told.Remarks, explainPanic(f.Example)...)
	}
	if _, isTorn := f.Example.Violation("intact"); isTorn && f.Rule == "recovers" && !f.Example.Disk.HasLosses() {
		torn, _ := rules.HarmOf("intact")
		told.Cure = "The stop had torn a file. " + torn.Cure
	}
	if servedOn == 0 || f.Diagnosis != nil {
		place(&told, x.PlaceOf(f))
	}
	if d := f.Diagnosis; d != nil {
		told.Diagnosis, told.Cure, told.Remarks = d.Code, d.Next, nil
		if !f.Follows { // or the fault that it follows from has said that
			told.Cause = d.Cause + layout.If(harm.Noun != "", ": "+counted(harm, f.Total, 0))
		}
		if command := told.Code; d.Child != "" && isPlainCommand(command) && d.Code == "not-forwarded" {
			told.Cure = "Have the program take the shell's place: " + withExec(command)
		} else if program, filter, isPiped := strings.Cut(command, " | "); isPiped && d.Code == "not-forwarded" {
			told.Cure = "The shell stays for as long as a pipeline runs, even with exec. In bash, redirect instead: " + redirected(program, filter)
		}
	}
	if len(f.Fix.Lines) > 0 {
		told.Fix = new(summary.Fix(f.Fix))
		told.Cure = capitalised(f.Fix.Where) + ": " + inOneLine(f.Fix.Lines)
	}
	return told
}

// tellWait names the frame of the program's own, the function that this has called, and what a runtime has told of it.
func tellWait(f *summary.Fault, w analysis.Wait) {
	f.Waits = w.At.String() + layout.If(w.Callee != "", ", in its call of "+shortName(w.Callee))
	switch {
	case w.Kind.IsHandle():
		f.Waits = fmt.Sprintf("a %s (%s) keeps the event loop alive; it was made at %v", w.Kind, w.State, w.At)
		f.Cure = "Clear or close it in the shutdown, or unref() it."
	case w.Kind == probes.Task && w.State != "":
		f.Waits += fmt.Sprintf("; its task %q %s", w.Name, w.State)
		f.Cure = "If it catches CancelledError, have it raise that again. If it waits in its clean-up, give that wait a deadline."
	case w.HeldBy != "":
		f.Waits += fmt.Sprintf(", for a lock that the thread %q holds", w.HeldBy)
		f.Cure = "Have that thread let go of the lock in the shutdown. If it waits for a lock in turn, this is a deadlock: take the two in one order."
	}
}

func place(f *summary.Fault, w analysis.Whereabouts) {
	if w.At == nil {
		return
	}
	f.At, f.Code = w.At, ""
	if w.Source != nil {
		f.Code = strings.TrimSpace(w.Source.Lines[w.At.Line-w.Source.First])
	}
}

func (x side) addCase(f *summary.Fault, found finding) {
	f.Replay = found.Replay
	if x.Points != nil {
		f.Share = words.Of(found.Points, x.Points.Reached, "point")
		f.Signs.Unconfirmed = 2*found.Reproduced <= found.Replays
	}
	if found.Replays > 0 {
		f.Share += fmt.Sprintf(", replays %d of %d", found.Reproduced, found.Replays)
	}
	if x.Points != nil && found.At != nil || len(found.Holds) > 0 {
		x.addPoint(f, found.example.Trial, found.Whereabouts)
	} else if x.Points != nil { // no point is to blame
		f.Remarks = slices.Insert(f.Remarks, 0, found.Explanation[0])
	}
}

// addPoint has the fault lie where the signal came, as that is where the race is.
func (x side) addPoint(f *summary.Fault, t *probes.Trial, w analysis.Whereabouts) {
	remarks := []string{strings.Join(x.explainPoint(t, w), " ")}
	if t.Disk.HasLosses() && f.At != nil && f.At.Line > 0 { // there it is the sync, or the write
		f.Remarks = append(remarks, f.Remarks...)
		return
	}
	own := cmp.Or(w.Caller, &w)
	// The call that has started an event loop says less than where the fault showed.
	const deep = 3
	isInMachinery := w.At != nil && w.At.Origin == probes.Standard && analysis.Innermost(w.Stack, probes.Own) > deep && f.At != nil && f.At.Line > 0
	if !isInMachinery && f.Waits == "" && f.At != nil && f.At.Line > 0 && own.At != nil && (f.At.Line != own.At.Line || path.Base(f.At.File) != path.Base(own.At.File)) {
		remarks = append(remarks, fmt.Sprintf("It then went wrong at %v.", f.At))
	}
	switch {
	case f.Waits == "" || w.Handler == nil:
	case hangsInHandler(t, w):
		f.Cure = "The handler runs on the thread that it interrupts, which may hold the lock that it needs. " +
			"Have it only set a plain variable, or write to a pipe, and do the rest outside it."
	case strings.HasPrefix(f.Said, "SystemExit"): // which is printed only where it is ignored
		f.Cure = "The handler's exit was raised in a finaliser, such as __del__, where Python ignores it. " +
			"Have the handler only set a variable, and exit where the program tests that."
	case !t.Trace().Hit.Waits && f.At != nil && f.At.Function == own.At.Function:
		f.Cure = "The signal came just before that wait began, and so did not end it. Wait with a short timeout, in a loop, " +
			"or wait for the signal itself, as sigwait and an event loop do."
	}
	f.Remarks = append(remarks, f.Remarks...)
	if !isInMachinery {
		place(f, *own)
	}
}

// hangsInHandler reports whether a thread ended up in the handler, on top of the line at which the signal came.
func hangsInHandler(t *probes.Trial, w analysis.Whereabouts) bool {
	return slices.ContainsFunc(cmp.Or(t.Main().Hang, &probes.Hang{}).Blocked, func(b probes.Blocked) bool {
		handler := slices.IndexFunc(b.Stack, func(f probes.Frame) bool { return f.Function == w.Handler.At.Function })
		return handler >= 0 && slices.ContainsFunc(b.Stack[handler+1:], func(f probes.Frame) bool { return f.Location == w.At.Location })
	})
}

func capitalised(text string) string {
	for i, r := range text {
		return string(unicode.ToUpper(r)) + text[i+len(string(r)):]
	}
	return ""
}

// isPlainCommand reports whether exec can go before a line of a script.
func isPlainCommand(line string) bool {
	first, _, _ := strings.Cut(line, " ")
	return line != "" && !strings.ContainsAny(line, "&|;[") && !strings.Contains(first, "=")
}

func withExec(line string) string {
	if first, rest, _ := strings.Cut(line, " "); strings.EqualFold(first, "CMD") || strings.EqualFold(first, "ENTRYPOINT") {
		return first + " exec " + rest
	}
	return "exec " + line
}

// redirected writes a pipeline so that its program takes the shell's place.
func redirected(program, filter string) string {
	program, withStderr := strings.CutSuffix(strings.TrimPrefix(program, "exec "), " 2>&1")
	return fmt.Sprintf("exec %s > >(%s)", program, filter) + layout.If(withStderr, " 2>&1")
}

// inOneLine gives a fix in YAML's flow style. Of one to a whole file, only the last two lines are new.
func inOneLine(lines []string) string {
	if !slices.Contains([]string{"services:", "programs:", "initContainers:"}, lines[0]) {
		return inFlowStyle(lines)
	}
	key, value := strings.TrimSpace(lines[len(lines)-2]), strings.TrimSpace(lines[len(lines)-1])
	value, _, _ = strings.Cut(value, "   #")
	if item, isItem := strings.CutPrefix(value, "- "); isItem {
		return key + " [" + item + "]"
	}
	if entry, isItem := strings.CutPrefix(key, "- "); isItem {
		return "{" + entry + ", " + value + "}"
	}
	return key + " {" + value + "}"
}

// inFlowStyle is for one key, with its value on its own line or indented below.
func inFlowStyle(lines []string) string {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	var entries []string
	for i := 1; i < len(lines); {
		end := i + 1
		for end < len(lines) && indent(lines[end]) > indent(lines[i]) {
			end++
		}
		entries, i = append(entries, inFlowStyle(lines[i:end])), end
	}
	return strings.TrimSpace(lines[0]) + layout.If(len(entries) > 0, " {"+strings.Join(entries, ", ")+"}")
}

// hints returns the diagnoses that a short report shows by themselves. Beside a violation, one that names a cause
// is either told with its fault, or has no bearing on any.
func (x side) hints() []scenarios.Diagnosis {
	return slices.DeleteFunc(slices.Clone(x.Diagnoses), func(d scenarios.Diagnosis) bool {
		isOfClients := slices.Contains([]string{"closed-without-warning", "nothing-in-flight", "queued-connection-reset"}, d.Code)
		return x.Verdict == scenarios.Held || x.Verdict == scenarios.Violated && (d.Cause != "" || isOfClients)
	})
}

// lastWords is for a target that did not get as far as its stop, and has probably said why.
func (x side) lastWords() (lines []string) {
	const most = 4
	if x.Verdict != scenarios.Inconclusive || x.Worst == nil || x.Worst.Ending == probes.Complete {
		return nil
	}
	output, _ := x.Worst.Output(0)
	for _, line := range output[max(0, len(output)-most):] {
		lines = append(lines, line.Text)
	}
	return lines
}
