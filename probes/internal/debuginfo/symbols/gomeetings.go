package symbols

import (
	"debug/elf"
	"encoding/binary"
	"regexp"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/pclntab"
)

// meetingFunction matches those of Go's library through which goroutines meet, or begin.
var meetingFunction = regexp.MustCompile(`^(runtime\.(chan(send|recv)\d|select(go|nbsend|nbrecv)|closechan|newproc)$|` +
	`(internal/)?sync\.\(\*(Mutex|RWMutex|WaitGroup|Cond|Once|Map)\)|sync/atomic\.|time\.(Sleep|AfterFunc)$)`)

// meetings finds the instructions of a Go program by which goroutines meet: a call of such a function, or an atomic one.
type meetings struct {
	machine   elf.Machine
	functions map[uint64]bool // by entry
}

func meetingsOf(table *pclntab.Table, machine elf.Machine) meetings {
	m := meetings{machine, map[uint64]bool{}}
	for i := range table.Len() {
		if function := table.Function(i); meetingFunction.Match(table.Name(function.Name())) {
			m.functions[function.Entry] = true
		}
	}
	return m
}

// in reports whether some code, which lies at an address, has one.
func (m meetings) in(code []byte, address uint64) bool {
	if m.machine == elf.EM_AARCH64 {
		return m.inARM64(code, address)
	}
	// It is not decoded, so the bytes of an operand can pass for one. That only adds a point.
	const call, callSize, lock, escape, exchange, betweenRegisters = 0xe8, 5, 0xf0, 0x0f, 0x87, 0xc0
	for i, b := range code {
		switch rest := code[i+1:]; {
		case b == call && len(rest) >= callSize-1:
			if m.functions[address+uint64(i+callSize)+uint64(int32(binary.LittleEndian.Uint32(rest)))] {
				return true
			}
		case b == lock && len(rest) > 2:
			if isREX := rest[0]&0xf0 == 0x40; isREX {
				rest = rest[1:]
			}
			if rest[0] == escape && (rest[1] == 0xb1 || rest[1] == 0xc1) { // CMPXCHG and XADD
				return true
			}
		case b == exchange && len(rest) > 0 && rest[0] < betweenRegisters && (i == 0 || code[i-1] != escape):
			return true
		}
	}
	return false
}

func (m meetings) inARM64(code []byte, address uint64) bool {
	const size, opcodeBits, branchAndLink = 4, 6, 0b100101
	for ; len(code) >= size; code, address = code[size:], address+size {
		word := binary.LittleEndian.Uint32(code)
		distance := int32(word<<opcodeBits) >> opcodeBits * size
		isOrdered := word&0x3f000000 == 0x08000000 // the exclusive, acquiring and releasing loads and stores
		if isOrdered || word>>(32-opcodeBits) == branchAndLink && m.functions[address+uint64(distance)] {
			return true
		}
	}
	return false
}
