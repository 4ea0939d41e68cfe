//go:build linux

package stacks

import (
	"bytes"
	"debug/elf"
	"io"
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks/cfi"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
)

const (
	vdsoName    = "[vdso]"
	maxVDSO     = 64 << 10
	deletedMark = " (deleted)"
	// headerSize takes in a library's segments and build ID, and none of its instructions.
	headerSize = 768
	maxSpots   = 1 << 16
)

// code is what has been found out about the addresses of one file. That of a module is
// shared by all processes and trials.
type code struct {
	// header is the start of a module's file, by which it is known in memory.
	header        string
	headerAddress uint64

	// What is no module has only a name and an origin, and the vDSO also its bytes.
	unnamed probes.Frame
	image   []byte

	goLayout atomic.Pointer[goLayout] // once it has been found

	mutex sync.Mutex
	table *cfi.Table
	spots map[uint64]*spot
}

// spot is what is known of one address. Nothing changes it.
type spot struct {
	frames []probes.Frame // at least one

	isGo      bool
	frameSize uint64
	role      goRole

	rule *cfi.Rule // of native code, if it has one
}

// function returns the name of the function that the others were inlined into.
func (s *spot) function() string { return s.frames[len(s.frames)-1].Function }

// codes has the *code of each module, for as long as something else holds the module.
var codes sync.Map

func codeOf(module *symbols.Module) *code {
	key := weak.Make(module)
	if known, found := codes.Load(key); found {
		return known.(*code)
	}
	c := &code{}
	headers, file := module.ELF()
	for _, segment := range headers.Progs {
		if segment.Type == elf.PT_LOAD && segment.Off == 0 {
			header := make([]byte, min(segment.Filesz, headerSize))
			n, _ := file.ReadAt(header, 0)
			c.header = string(header[:n])
			c.headerAddress = segment.Vaddr
			break
		}
	}
	codes.Store(key, c)
	runtime.AddCleanup(module, func(key weak.Pointer[symbols.Module]) { codes.Delete(key) }, key)
	return c
}

func unreadableCode(file string) *code {
	name := path.Base(strings.TrimSuffix(file, deletedMark))
	return &code{unnamed: probes.Frame{Module: name, Origin: probes.Dependency}, table: &cfi.Table{}}
}

func vdsoCode(image []byte) (c *code) {
	c = &code{unnamed: probes.Frame{Module: vdsoName, Origin: probes.Standard}, image: image, table: &cfi.Table{}}
	// A process can write over its vDSO, and package elf may panic on what is malformed.
	defer func() { _ = recover() }()
	if headers, err := elf.NewFile(bytes.NewReader(image)); err == nil {
		c.table = cfi.Index(headers, bytes.NewReader(image))
	}
	return c
}

// spotAt looks up an address of the process, in a region that has code.
func (r *region) spotAt(address uint64) *spot {
	address -= r.Bias
	c := r.code
	c.mutex.Lock()
	defer c.mutex.Unlock()
	s := c.spots[address]
	if s == nil {
		if c.spots == nil || len(c.spots) >= maxSpots {
			c.spots = map[uint64]*spot{}
		}
		s = r.describe(address)
		c.spots[address] = s
	}
	return s
}

func (r *region) describe(address uint64) *spot {
	s := &spot{}
	if r.Module == nil {
		s.frames = []probes.Frame{r.code.unnamed}
		s.frames[0].Offset = address
	} else {
		s.frames = r.Frames(address)
		s.frameSize, s.isGo = r.GoFrameSize(address)
	}
	switch {
	case s.isGo:
		s.role = goRoleOf(s.function(), r.EndsGoStack(address))
	case s.function() == goVfork && !hasLinkRegister:
		s.isGo = true
		s.role = vforkPopped
	default:
		table, file := r.callFrames()
		s.rule = table.Rule(file, address)
	}
	return s
}

// callFrames needs the mutex of the region's code.
func (r *region) callFrames() (*cfi.Table, io.ReaderAt) {
	if r.Module == nil {
		return r.code.table, bytes.NewReader(r.code.image)
	}
	headers, file := r.ELF()
	if r.code.table == nil {
		r.code.table = cfi.Index(headers, file)
	}
	return r.code.table, file
}

// functionAt returns the extent in the process of the native function that has an address in it.
func (r *region) functionAt(address uint64) (start, size uint64, found bool) {
	r.code.mutex.Lock()
	defer r.code.mutex.Unlock()
	table, file := r.callFrames()
	start, size, found = table.Function(file, address-r.Bias)
	return r.Bias + start, size, found
}
