//go:build linux

package stacks

import (
	"slices"
	"sort"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

// Loaded is a module in a process.
type Loaded struct {
	*symbols.Module
	Bias uint64
	// IsInstalled is set if it lies among the system's libraries.
	IsInstalled bool
}

// address returns where a function or variable is in the process, or 0.
func (l Loaded) address(name string) uint64 {
	if address, found := l.Symbol(name); found {
		return l.Bias + address
	}
	return 0
}

// region is an executable mapping. Its file is opened when it is first needed.
type region struct {
	proc.Mapping
	isProgram bool
	opened    bool
	Loaded          // with no Module if it is of no ELF file that can be opened
	code      *code // nil if no file is mapped, as for what a JIT compiler has made
}

// Modules reads anew which modules it has, the program first. It leaves out what is no ELF file.
func (p *Process) Modules() []Loaded {
	p.begin(p.pid)
	p.readRegions()
	var modules []Loaded
	for _, r := range p.regions {
		switch p.open(r); {
		case r.Module == nil || slices.Contains(modules, r.Loaded):
		case r.isProgram:
			modules = slices.Insert(modules, 0, r.Loaded)
		default:
			modules = append(modules, r.Loaded)
		}
	}
	return modules
}

func (p *Process) readRegions() {
	mappings := p.readMappings()
	program := p.procs.Link(p.memory.thread, "exe")
	known := map[proc.Mapping]*region{}
	for _, r := range p.regions {
		if r.Module != nil && p.isStillThere(r) {
			known[r.Mapping] = r
		}
	}
	p.regions = nil
	for _, mapping := range mappings {
		r := known[mapping]
		if r == nil {
			r = &region{Mapping: mapping, isProgram: program != "" && mapping.Path == program}
		}
		p.regions = append(p.regions, r)
	}
	p.regionsAreFresh = true
	p.soughtInterpreter = false
}

// readMappings turns to another thread if the first has exited, since that one then shows
// no memory, program or root.
func (p *Process) readMappings() []proc.Mapping {
	if mappings := p.procs.Code(p.memory.thread); len(mappings) > 0 {
		return mappings
	}
	for _, tid := range p.procs.Threads(p.pid) {
		if mappings := p.procs.Code(tid); len(mappings) > 0 {
			p.memory.reset(tid)
			return mappings
		}
	}
	return nil
}

// regionAt returns the opened region that has an address in it, or nil.
func (p *Process) regionAt(address uint64) *region {
	i := sort.Search(len(p.regions), func(i int) bool { return p.regions[i].End > address })
	if i < len(p.regions) && p.regions[i].Start <= address {
		r := p.regions[i]
		p.open(r)
		if p.regionsAreFresh || p.isStillThere(r) {
			return r
		}
	}
	if p.regionsAreFresh {
		return nil
	}
	p.readRegions()
	return p.regionAt(address)
}

// isStillThere notices when a library has been unloaded, and perhaps another put in its place.
func (p *Process) isStillThere(r *region) bool {
	return r.Module == nil || r.isProgram || r.Kind() == symbols.System || p.hasHeaderOf(r)
}

func (p *Process) hasHeaderOf(r *region) bool {
	return p.memory.holds(r.Bias+r.code.headerAddress, r.code.header)
}

func (p *Process) open(r *region) {
	if r.opened {
		return
	}
	r.opened = true
	switch {
	case r.Path == vdsoName:
		r.Bias = r.Start
		r.code = vdsoCode(p.memory.bytes(r.Start, min(r.End-r.Start, maxVDSO)))
	case strings.HasPrefix(r.Path, "/") && !p.openModule(r):
		r.Loaded = Loaded{Bias: r.Start - r.Offset}
		r.code = unreadableCode(r.Path)
	}
}

func (p *Process) openModule(r *region) (ok bool) {
	link := "root" + r.Path
	if r.isProgram {
		link = "exe" // which leads to it even if it has been removed
	}
	if p.procs.FileKind(p.memory.thread, link) != unix.S_IFREG {
		return false
	}
	file := p.procs.OpenFile(p.memory.thread, link)
	if file == nil {
		return false
	}
	module, err := symbols.Open(file, strings.TrimSuffix(r.Path, deletedMark))
	if err != nil {
		return false
	}
	r.Module = module
	r.IsInstalled = strings.HasPrefix(r.Path, "/lib") || strings.HasPrefix(r.Path, "/usr/lib")
	r.code = codeOf(module)
	r.Bias, ok = module.Bias(r.Start, r.Offset)
	// By now a library's path may lead to another file.
	return ok && (r.isProgram || p.hasHeaderOf(r))
}
