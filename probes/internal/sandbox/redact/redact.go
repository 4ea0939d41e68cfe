// Package redact takes the caller's secrets out of what a trial recorded,
// before any of it leaves the probe.
package redact

import (
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

const (
	longestText = 400
	longestName = 15 // the kernel cuts a process's name there
)

// Name returns a process's name without secrets.
func Name(r secrets.Redactor, name string) string {
	if len(name) == longestName {
		return r.Head(name)
	}
	return r.Text(name)
}

// Trial redacts, in place, all text that came from a program.
func Trial(all secrets.Redactor, t *probes.Trial) { redactor{all}.trial(t) }

type redactor struct{ secrets.Redactor }

func (r redactor) trial(t *probes.Trial) {
	r.whole(&t.Problem)
	for i := range t.Events {
		r.whole(&t.Events[i].Stream)
		r.shortened(&t.Events[i].Text)
	}
	for _, helper := range t.Helpers {
		r.lines(helper.Output)
	}
	streams := map[string]probes.Stream{}
	for name, stream := range t.Streams {
		streams[r.Text(name)] = stream
	}
	t.Streams = streams
	for _, texts := range []map[probes.Name]string{t.Blind, t.Stale} {
		for name, text := range texts {
			texts[name] = r.Text(text)
		}
	}
	for _, files := range t.Leftovers {
		for i := range files {
			r.whole(&files[i])
		}
	}
	if t.Check != nil {
		r.whole(&t.Check.Stderr)
		r.whole(&t.Check.Problem)
	}
	for i := range t.Uses {
		r.whole(&t.Uses[i].Socket)
	}
	r.survival(t)
	for _, p := range t.Programs {
		for i := range p.Lives {
			r.life(&p.Lives[i])
		}
	}
}

func (r redactor) life(l *probes.Life) {
	r.lines(l.Output)
	r.texts(l.Sockets)
	r.shortened(&l.HookFault)
	r.process(l.AtSignal)
	r.process(l.AtKill)
	r.processes(l.Orphans)
	r.shortened(&l.Panic)
	r.texts(l.PanicTrace)
	for i := range l.Uncaught {
		r.shortened(&l.Uncaught[i].Message)
		r.texts(l.Uncaught[i].Lines)
	}
	for i := range l.Casualties {
		r.process(&l.Casualties[i].Process)
	}
	r.hang(l.Hang)
	if l.Recovery != nil {
		r.whole(&l.Recovery.Problem)
		r.whole(&l.Recovery.Leftover)
	}
	if hit := l.Trace.Hit; hit != nil {
		r.shortened(&hit.Last)
		r.shortened(&hit.Next)
	}
	if activity := l.Trace.Activity; activity != nil {
		r.processes(activity.AtSignal)
		for i := range activity.Touches {
			r.whole(&activity.Touches[i].Path)
		}
	}
}

func (r redactor) hang(hang *probes.Hang) {
	if hang == nil {
		return
	}
	r.texts(hang.Dump)
	for i, blocked := range hang.Blocked {
		hang.Blocked[i].Process = Name(r.Redactor, blocked.Process)
		r.shortened(&hang.Blocked[i].State)
	}
}

func (r redactor) survival(t *probes.Trial) {
	if t.Work != nil {
		r.whole(&t.Work.Accepted.Problem)
		r.whole(&t.Work.Kept.Problem)
		for _, item := range t.Work.Items {
			for i := range item.History {
				r.shortened(&item.History[i].Text)
			}
		}
	}
	if t.Files == nil {
		return
	}
	for i := range t.Files.Changed {
		file := &t.Files.Changed[i]
		r.whole(&file.Path)
		r.whole(&file.Problem)
		if file.Change != nil {
			r.shortened(&file.Change.Call)
		}
	}
}

func (r redactor) texts(all []string) {
	for i := range all {
		r.shortened(&all[i])
	}
}

func (r redactor) lines(all []probes.OutputLine) {
	for i := range all {
		r.shortened(&all[i].Text)
	}
}

func (r redactor) processes(all []probes.Process) {
	for i := range all {
		r.process(&all[i])
	}
}

func (r redactor) process(p *probes.Process) {
	if p != nil {
		p.Name = Name(r.Redactor, p.Name)
		r.shortened(&p.Command)
		r.whole(&p.Cwd)
	}
}

func (r redactor) whole(text *string) { *text = r.Text(*text) }

// shortened redacts first and cuts afterwards, so that no half of a secret stays.
func (r redactor) shortened(text *string) {
	r.whole(text)
	if len(*text) > longestText {
		*text = strings.ToValidUTF8((*text)[:longestText], "\uFFFD") + "…"
	}
}
