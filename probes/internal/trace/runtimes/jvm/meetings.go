//go:build linux

package jvm

import (
	"encoding/binary"
	"regexp"
	"slices"

	"github.com/racewindow/racewindow/probes/internal/trace/runtimes/jdwp"
)

// This file finds, in bytecode, the instructions at which threads meet: those that take a monitor,
// use a volatile field, or call into java.util.concurrent, Thread, a socket or a file. So do those
// that use a Queue, as the class behind that interface is often a concurrent one.

var (
	meetingCall = regexp.MustCompile(`^java/(util/concurrent/|lang/Thread\.(start|join|interrupt|isInterrupted|isAlive|sleep)|` +
		`lang/invoke/VarHandle|lang/Runtime\.\w+Hook|util/Timer\.|nio/channels/|nio/file/Files\.(write|move|delete|create)|` +
		`util/(Queue|Deque)\.(add|offer|poll|remove)|net/\w*Socket\.(accept|close|connect)|io/\w*(Writer|OutputStream)\.(write|flush|close)$)|\.(wait|notify|notifyAll)$`)
	privateCall = regexp.MustCompile(`\.<init>$|/(TimeUnit|ThreadLocalRandom|Executors|LongAdder|SelectionKey|\w+Exception)\.`)
)

// layout is what matters of a method's instructions, by their indexes.
type layout struct {
	meetings  []int64
	pastTests []int64 // those that follow a conditional jump
}

// constant is an entry of a constant pool: a text, or the entries that it refers to.
type constant struct {
	text          string
	first, second uint16
}

// meetingFinder serves one class.
type meetingFinder struct {
	pool   []constant
	fields []jdwp.Member
}

// constantSizes has, by its tag, how many bytes follow that in an entry other than a text.
var constantSizes = map[byte]int{3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}

func newMeetingFinder(pool []byte, fields []jdwp.Member) meetingFinder {
	const text, twoSlots = 1, 8
	f := meetingFinder{pool: make([]constant, 1), fields: fields}
	for len(pool) >= 3 {
		entry := constant{first: short(pool, 1), second: short(pool, 3)}
		size := constantSizes[pool[0]]
		if pool[0] == text {
			size = 2 + int(entry.first)
			entry.text = string(pool[3:min(len(pool), 1+size)])
		}
		if f.pool = append(f.pool, entry); pool[0] != text && size == twoSlots {
			f.pool = append(f.pool, constant{})
		}
		pool = pool[min(len(pool), 1+size):]
	}
	return f
}

// short and word return 0 past the end.
func short(code []byte, at int) uint16 {
	if at+2 > len(code) {
		return 0
	}
	return binary.BigEndian.Uint16(code[at:])
}

func word(code []byte, at int) int { return int(int32(short(code, at))<<16 | int32(short(code, at+2))) }

func (f meetingFinder) constant(i uint16) constant {
	if int(i) < len(f.pool) {
		return f.pool[i]
	}
	return constant{}
}

// member returns the class and the name of the field or the method that an entry refers to.
func (f meetingFinder) member(i uint16) (class, name string) {
	reference := f.constant(i)
	return f.constant(f.constant(reference.first).first).text, f.constant(f.constant(reference.second).first).text
}

// Some opcodes.
const (
	firstBranch, lastBranch     = 0x99, 0xa6
	tableSwitch, lookupSwitch   = 0xaa, 0xab
	getStatic, putField         = 0xb2, 0xb5
	invokeVirtual, invokeLast   = 0xb6, 0xb9
	monitorEnter, wide          = 0xc2, 0xc4
	ifNull, ifNonNull, increase = 0xc6, 0xc7, 0x84
)

func (f meetingFinder) in(code []byte, isSynchronized bool) (found layout) {
	for at := 0; at < len(code); at += max(1, lengthAt(code, at)) {
		meets := false
		switch op := code[at]; {
		case op >= firstBranch && op <= lastBranch, op == ifNull, op == ifNonNull:
			found.pastTests = append(found.pastTests, int64(at+lengthAt(code, at)))
		case op >= getStatic && op <= putField:
			_, name := f.member(short(code, at+1))
			meets = slices.ContainsFunc(f.fields, func(m jdwp.Member) bool { return m.Name == name && m.Modifiers&jdwp.Volatile != 0 })
		case op >= invokeVirtual && op <= invokeLast:
			class, name := f.member(short(code, at+1))
			meets = meetingCall.MatchString(class+"."+name) && !privateCall.MatchString(class+"."+name)
		case op == monitorEnter:
			meets = true
		}
		if meets || isSynchronized && at == 0 {
			found.meetings = append(found.meetings, int64(at))
		}
	}
	return found
}

// lengthAt returns that of an instruction.
func lengthAt(code []byte, at int) int {
	aligned := (at + 4) &^ 3 // where the operands of a switch begin
	switch op := code[at]; {
	case op == tableSwitch:
		return aligned - at + 12 + 4*(word(code, aligned+8)-word(code, aligned+4)+1)
	case op == lookupSwitch:
		return aligned - at + 8 + 8*word(code, aligned+4)
	case op == wide && byte(short(code, at)) == increase:
		return 6
	case op == 0xb9, op == 0xba, op == 0xc8, op == 0xc9:
		return 5
	case op == wide, op == 0xc5:
		return 4
	case op == 0x11, op == 0x13, op == 0x14, op == increase, op >= firstBranch && op <= 0xa8, op >= getStatic && op <= 0xb8,
		op == 0xbb, op == 0xbd, op == 0xc0, op == 0xc1, op == ifNull, op == ifNonNull:
		return 3
	case op == 0x10, op == 0x12, op >= 0x15 && op <= 0x19, op >= 0x36 && op <= 0x3a, op == 0xa9, op == 0xbc:
		return 2
	default:
		return 1
	}
}
