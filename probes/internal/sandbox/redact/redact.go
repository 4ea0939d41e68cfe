// Package redact shortens what the programs of a trial said, and takes the secrets out first. All
// other text is masked as it is stored.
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

// Trial shortens, in place, the lines and commands of its programs.
func Trial(all secrets.Redactor, t *probes.Trial) { redactor{all}.trial(t) }

type redactor struct{ secrets.Redactor }

func (r redactor) trial(t *probes.Trial) {
	for i := range t.Events {
		r.shortened(&t.Events[i].Text)
	}
	for _, helper := range t.Helpers {
		r.lines(helper.Output)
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
	if hit := l.Trace.Hit; hit != nil {
		r.shortened(&hit.Last)
		r.shortened(&hit.Next)
		r.blocked(hit.Others)
	}
	if activity := l.Trace.Activity; activity != nil {
		r.processes(activity.AtSignal)
	}
}

func (r redactor) hang(hang *probes.Hang) {
	if hang == nil {
		return
	}
	r.texts(hang.Dump)
	r.blocked(hang.Blocked)
}

func (r redactor) blocked(all []probes.Blocked) {
	for i := range all {
		b := &all[i]
		b.Process = Name(r.Redactor, b.Process)
		for _, text := range []*string{&b.State, &b.Name, &b.WaitsFor, &b.HeldBy} {
			r.shortened(text)
		}
	}
}

func (r redactor) survival(t *probes.Trial) {
	if t.Work != nil {
		for _, item := range t.Work.Items {
			for i := range item.History {
				r.shortened(&item.History[i].Text)
			}
		}
	}
	if t.Disk != nil {
		for i := range t.Disk.Losses {
			r.shortened(&t.Disk.Losses[i].By.Call)
		}
	}
	if t.Files == nil {
		return
	}
	for _, file := range t.Files.Changed {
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
	}
}

// shortened redacts first and cuts afterwards, so that no half of a secret stays.
func (r redactor) shortened(text *string) {
	*text = r.Text(*text)
	if len(*text) > longestText {
		*text = strings.ToValidUTF8((*text)[:longestText], "\uFFFD") + "…"
	}
}
