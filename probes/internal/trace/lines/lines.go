//go:build linux

// Package lines keeps breakpoints at the source lines of traced processes.
//
// It remembers nothing of what it has written. A breakpoint is known by its address being in a
// line table, and what it has replaced is read from the program's file. So one that a fork has
// copied, or that two threads have come to at once, is known like any other. They are written
// only to the private memory of a trial's processes, and end with those.
package lines

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

// Breakpoints are those of one life. It is safe for concurrent use, since a phase can begin
// on any thread.
type Breakpoints struct {
	procs proc.FS
	aim   *probes.Aim // nil to have one at every line of every process

	mu        sync.Mutex
	begun     bool
	processes map[int]*process
	noLines   map[string]string // by lineage
	withdrawn map[string]bool   // the lineages whose breakpoints were taken out again
	roots     map[string]bool
	aimIsSet  bool
	moved     *probes.Moved // what stood in place of the aim's function
}

// process is one process, from one exec to the next.
type process struct {
	id      int
	lineage string
	view    *stacks.Process
	modules []module // those with lines, as of the last look
	set     map[*symbols.Module]bool
	refused bool
	handler uint64 // see [Breakpoints.SetAtHandler]
}

type module struct {
	stacks.Loaded
	table *symbols.Table
}

// New returns breakpoints at the line of an aim or, with none, at all lines.
func New(procs proc.FS, aim *probes.Aim) *Breakpoints {
	return &Breakpoints{
		procs:     procs,
		aim:       aim,
		processes: map[int]*process{},
		noLines:   map[string]string{},
		withdrawn: map[string]bool{},
		roots:     map[string]bool{},
	}
}

// Execed is told of a process that is stopped at the beginning of a program.
func (b *Breakpoints) Execed(pid int, lineage string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if before := b.processes[pid]; before != nil && !b.begun { // as env, or a script that ends with exec
		delete(b.noLines, before.lineage)
	}
	p := b.add(pid, lineage)
	switch {
	case b.begun:
		b.setIn(p)
	case b.isWanted(p):
		b.look(p) // the first reading of a table takes time, which no phase should lose
	}
}

// Forked is told of a new process before it runs. It has its parent's breakpoints.
func (b *Breakpoints) Forked(pid int, lineage string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.add(pid, lineage); b.begun && b.aim != nil {
		b.setIn(p)
	}
}

// Mapped is told of a process that has mapped more code.
func (b *Breakpoints) Mapped(pid int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.processes[pid]; p != nil && b.begun {
		b.setIn(p)
	}
}

// Ended is told of a process that has ended.
func (b *Breakpoints) Ended(pid int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.processes, pid)
}

// Begin sets the breakpoints, the first time that it is called.
func (b *Breakpoints) Begin() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.begun {
		b.begun = true
		for _, p := range b.processes {
			b.setIn(p)
		}
	}
}

func (b *Breakpoints) add(pid int, lineage string) *process {
	p := &process{id: pid, lineage: lineage, view: stacks.Open(b.procs, pid, ""), set: map[*symbols.Module]bool{}}
	b.processes[pid] = p
	return p
}

func (b *Breakpoints) isWanted(p *process) bool {
	return !p.refused && (b.aim == nil || b.aim.Process == p.lineage)
}

// look finds the modules that have lines. An interpreter's are not the program's.
func (b *Breakpoints) look(p *process) {
	p.modules = nil
	for i, loaded := range p.view.Modules() {
		isProgram := i == 0
		if kind := loaded.Kind(); kind != symbols.Native && kind != symbols.Go {
			if isProgram {
				b.noLines[p.lineage] = "it is an interpreter, whose script has no line table"
				p.refused = true
				return
			}
			continue
		}
		switch table, err := loaded.Lines(); {
		case err == nil:
			p.modules = append(p.modules, module{loaded, table})
			if table.Lacks != "" && !loaded.IsInstalled {
				b.noLines[p.lineage+" (a part of "+loaded.Name()+")"] = table.Lacks
			}
		case isProgram:
			b.noLines[p.lineage] = err.Error()
		case !errors.Is(err, symbols.ErrNoTable), !loaded.IsInstalled:
			b.noLines[p.lineage+" ("+loaded.Name()+")"] = err.Error()
		}
	}
}

// setIn sets the breakpoints in each module of a process that has none yet.
func (b *Breakpoints) setIn(p *process) {
	if !b.isWanted(p) {
		return
	}
	b.look(p)
	if len(p.modules) > 0 && b.usesTrap(p) {
		b.refuse(p, usesTrap)
		return
	}
	for _, m := range p.modules {
		if p.set[m.Module] {
			continue
		}
		p.set[m.Module] = true
		b.roots[m.table.Root] = true
		if err := b.write(p, m, addressesOf(b.wanted(m.table))); err != nil {
			b.refuse(p, "no breakpoint could be written: "+err.Error())
			return
		}
	}
}

// wanted returns the lines of a table that are to have breakpoints.
func (b *Breakpoints) wanted(table *symbols.Table) []symbols.Line {
	if b.aim == nil {
		return table.Lines
	}
	var wanted []symbols.Line
	for _, line := range table.Function(b.aim.Then.Site.Function) {
		if b.aim.Then.Is(line.Location, line.Anchor) {
			wanted = append(wanted, line)
		}
	}
	if !b.aim.IsLine() {
		return wanted
	}
	function := table.Function(b.aim.Site.Function)
	for _, line := range function {
		if line.Location == b.aim.Site && line.Anchor == b.aim.Anchor {
			b.aimIsSet = true
			if b.aim.Stepped {
				return table.Lines
			}
			return append(wanted, line)
		}
	}
	if b.moved == nil || len(function) > 0 {
		b.moved = movedTo(function, b.aim.Site.File)
	}
	return nil
}

// movedTo keeps to one file, as two files of a C program can each have a function of the name.
func movedTo(function []symbols.Line, file string) *probes.Moved {
	moved := &probes.Moved{}
	if len(function) > 0 && !slices.ContainsFunc(function, func(l symbols.Line) bool { return l.File == file }) {
		file = function[0].File
	}
	for _, line := range function {
		if line.File == file {
			moved.Anchor = line.Anchor
			moved.Lines = append(moved.Lines, line.Location)
		}
	}
	return moved
}

func addressesOf(lines []symbols.Line) (addresses []uint64) {
	for _, line := range lines {
		addresses = append(addresses, line.Addresses...)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// Outcome says where breakpoints could not be set.
type Outcome struct {
	// Without an aim:
	NoLines    map[string]string // why a process or library had none, by lineage
	Withdrawn  map[string]bool   // the lineages whose breakpoints were taken out again
	BuildRoots []string

	Moved *probes.Moved // what stood in place of the aim's function, if its line was not found
}

// Outcome is for when no process is left.
func (b *Breakpoints) Outcome() Outcome {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.aim == nil:
		delete(b.roots, "")
		return Outcome{NoLines: b.noLines, Withdrawn: b.withdrawn, BuildRoots: slices.Sorted(maps.Keys(b.roots))}
	case b.aimIsSet:
		return Outcome{}
	default:
		return Outcome{Moved: b.moved}
	}
}
