//go:build linux

package stacks

import (
	"debug/elf"
	"errors"
	"fmt"
	"strings"
)

// Go's releases move the fields of the runtime's records. But each program, stripped or not,
// describes its types for the collector and for package reflect, with the name and offset of every
// field. So the layout is read from there. It is read from the process, where pointers are relocated.

// These are from internal/abi. If they change, no description is found.
const (
	typeHeadSize = 6 * wordSize // of abi.Type, which begins with the size of a value
	fieldWords   = 3            // of abi.StructField: its name, type and offset

	// A goroutine's record has some 50 fields. Few other types have so many, and need a closer look.
	fewestFields = 16
	mostFields   = 1024
)

var errNoLayout = errors.New("its runtime is of a release that is not known")

// goLayout says where the runtime keeps what is read of a goroutine and of a thread.
type goLayout struct {
	// These are in runtime.g.
	low, high, stackTop            goField
	thread, self, status, reason   goField
	parkedPC, parkedSP, parkedLink goField
	callPC, callSP                 goField
	// These are in runtime.m.
	running, threadID goField
}

// goField is a part of a record.
type goField struct {
	offset, size uint64
	descriptor   uint64 // the address of its type's
}

// goStruct has the fields of a type by their names.
type goStruct map[string]goField

// read returns a field that is a number or a pointer, or 0.
func (rt *goRuntime) read(record uint64, f goField) (value uint64) {
	rest := rt.memory.rest(record + f.offset) // it is aligned, and so lies in one block
	for i, b := range rest[:min(f.size, wordSize, uint64(len(rest)))] {
		value |= uint64(b) << (8 * i)
	}
	return value
}

func (rt *goRuntime) findLayout() (*goLayout, error) {
	g := rt.goroutineType()
	// What a pointer leads to follows the head of its descriptor.
	m := rt.structAt(rt.memory.word(g["m"].descriptor + typeHeadSize))
	var err error
	need := func(record goStruct, path string) goField {
		f := rt.fieldOf(record, path)
		if err == nil && (f.size == 0 || f.size > wordSize) {
			err = fmt.Errorf("%w, with no field %s", errNoLayout, path)
		}
		return f
	}
	layout := &goLayout{
		status:   need(g, "atomicstatus"),
		low:      need(g, "stack.lo"),
		high:     need(g, "stack.hi"),
		stackTop: need(g, "stktopsp"),
		thread:   need(g, "m"),
		self:     need(g, "sched.g"),
		parkedPC: need(g, "sched.pc"),
		parkedSP: need(g, "sched.sp"),
		callPC:   need(g, "syscallpc"),
		callSP:   need(g, "syscallsp"),
		running:  need(m, "curg"),
		threadID: need(m, "procid"),
		reason:   g["waitreason"], // stacks can do without
	}
	if hasLinkRegister {
		layout.parkedLink = need(g, "sched.lr")
	}
	switch {
	case g == nil:
		return nil, errNoLayout
	case err != nil:
		return nil, err
	}
	return layout, nil
}

// goroutineType finds the description of runtime.g, or returns nil. Which segment has it depends on
// the release and on the linker, so the large one with the code is left for last.
func (rt *goRuntime) goroutineType() (g goStruct) {
	notFound := func(_ uint64, w window) bool {
		if w[2] >= fewestFields {
			if fields := rt.runtimeStruct(w); fields["goid"].size > 0 && fields["sched"].size > 0 {
				g = fields
			}
		}
		return g == nil
	}
	headers, _ := rt.module.ELF()
	for _, executable := range []elf.ProgFlag{0, elf.PF_X} {
		for _, segment := range headers.Progs {
			if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_X == executable &&
				!rt.scan((rt.module.Bias+segment.Vaddr)&^(wordSize-1), segment.Filesz, notFound) {
				return g
			}
		}
	}
	return nil
}

// fieldOf takes a path such as "sched.pc". A field that is not there has no size.
func (rt *goRuntime) fieldOf(record goStruct, path string) goField {
	name, rest, isNested := strings.Cut(path, ".")
	outer := record[name]
	if !isNested {
		return outer
	}
	inner := rt.fieldOf(rt.structAt(outer.descriptor), rest)
	inner.offset += outer.offset
	return inner
}

func (rt *goRuntime) structAt(descriptor uint64) goStruct {
	var w window
	copy(w[:], rt.memory.words(descriptor+typeHeadSize, uint64(len(w))))
	return rt.runtimeStruct(w)
}

// runtimeStruct takes what follows the head of a struct's descriptor: its package, and the slice of
// its fields. It returns nil unless that is the runtime, as some libraries have stale copies of its types.
func (rt *goRuntime) runtimeStruct(w window) goStruct {
	owner, elements, length, capacity := w[0], w[1], w[2], w[3]
	if length != capacity || length > mostFields || rt.nameAt(owner) != "runtime" {
		return nil
	}
	fields := goStruct{}
	for words := rt.memory.words(elements, length*fieldWords); len(words) > 0; words = words[fieldWords:] {
		fields[rt.nameAt(words[0])] = goField{descriptor: words[1], size: rt.memory.word(words[1]), offset: words[2]}
	}
	return fields
}

// nameAt reads an abi.Name of under 128 bytes: a byte of flags, one of length, and the text.
func (rt *goRuntime) nameAt(address uint64) string {
	head := rt.memory.bytes(address, 2)
	if head == nil {
		return ""
	}
	return string(rt.memory.bytes(address+2, uint64(head[1])))
}
