package cfi_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks/cfi"
)

// These specs read records that are written out byte by byte. Those that compilers make are
// read by the specs of package stacks.

func TestCFI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probes/internal/debuginfo/stacks/cfi")
}

// The registers of amd64.
const (
	rbx = 3
	rbp = 6
	rsp = 7
	rip = 16
)

// The one function of a module, and the registers with which it is unwound.
const (
	functionStart = 0x4000
	functionSize  = 0x400
	stackTop      = 0x7000
	frameBase     = 0x7100
)

// A module begins with its index, which has one entry.
const (
	loadAddress = 0x1000
	indexSize   = 20
)

func le32(value int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(value)) }

func record(parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(le32(len(body)), body...)
}

// image returns an .eh_frame_hdr and an .eh_frame. The program starts from the state after a call.
func image(augmentation string, program ...byte) []byte {
	const version, codeUnit, dataUnitMinus8, asUint32, asInt32FromIndex = 1, 1, 0x78, 0x03, 0x3b
	common := record(
		le32(0), []byte{version}, []byte(augmentation+"\x00"),
		[]byte{codeUnit, dataUnitMinus8, rip, 1, asUint32},
		[]byte{0x0c, rsp, 8, 0x80 | rip, 1},
	)
	function := record(
		le32(len(common)+4), le32(functionStart), le32(functionSize), []byte{0}, program,
	)
	index := slices.Concat(
		[]byte{version, asUint32, asUint32, asInt32FromIndex}, le32(loadAddress+indexSize),
		le32(1), le32(functionStart-loadAddress), le32(indexSize+len(common)),
	)
	return slices.Concat(index, common, function)
}

// module is an image with its table.
type module struct {
	*cfi.Table
	file *bytes.Reader
}

// load gives the table either the index or the section to go by.
func load(image []byte, hasIndex bool) module {
	size := uint64(len(image))
	headers := &elf.File{Progs: []*elf.Prog{
		{ProgHeader: elf.ProgHeader{Type: elf.PT_LOAD, Vaddr: loadAddress, Filesz: size}},
	}}
	if hasIndex {
		index := elf.ProgHeader{Type: elf.PT_GNU_EH_FRAME, Vaddr: loadAddress, Filesz: indexSize}
		headers.Progs = append(headers.Progs, &elf.Prog{ProgHeader: index})
	} else {
		section := elf.SectionHeader{Name: ".eh_frame", Addr: loadAddress + indexSize}
		section.Size = size - indexSize
		headers.Sections = []*elf.Section{{SectionHeader: section}}
	}
	file := bytes.NewReader(image)
	return module{cfi.Index(headers, file), file}
}

// stack is a page in which each word tells where it was read.
type stack struct{}

func savedAt(address uint64) uint64 { return 0xaa0000 + address }

func (stack) Word(address uint64) (value uint64, ok bool) {
	return savedAt(address), address-stackTop < 0x1000
}

// unwind returns the caller's registers, with its program counter as rip.
func unwind(rule *cfi.Rule) (caller map[uint64]uint64, ok bool) {
	var registers cfi.Registers
	registers.Set(rsp, stackTop)
	registers.Set(rbp, frameBase)
	pc, ok := rule.Unwind(&registers, rsp, stack{})
	caller = map[uint64]uint64{rip: pc}
	for _, register := range []uint64{rbx, rbp, rsp} {
		if value, known := registers.Get(register); known {
			caller[register] = value
		}
	}
	return caller, ok
}
