package cfi

// columns is enough for the general registers of amd64 and arm64.
const columns = 32

// Registers are a frame's registers by their DWARF numbers. At first none is known.
type Registers struct {
	values [columns]uint64
	known  uint32
}

// Get returns the value of a register.
func (r *Registers) Get(register uint64) (value uint64, known bool) {
	if register >= columns || r.known&(1<<register) == 0 {
		return 0, false
	}
	return r.values[register], true
}

// Set gives a register its value.
func (r *Registers) Set(register, value uint64) {
	r.values[register] = value
	r.known |= 1 << register
}

// Forget makes a register unknown.
func (r *Registers) Forget(register uint64) { r.known &^= 1 << register }

// Memory is that of the process whose stack is read.
type Memory interface {
	Word(address uint64) (value uint64, ok bool)
}

// Rule says how to find the caller from one address. Nothing changes it.
type Rule struct {
	// Signal is set if the "caller" made no call, but was interrupted by a signal.
	Signal bool
	// Entry is the address at which the function begins.
	Entry uint64

	base         base
	changed      []recovery
	returnColumn uint64
}

// base gives the canonical frame address, which is the caller's stack pointer.
type base struct {
	register, offset uint64
	expression       []byte // in place of those
}

// recovery says where the caller's value of a register is. Offsets are from the base.
type recovery struct {
	register   uint64
	how        method
	operand    uint64
	expression []byte
}

type method uint8

const (
	unchanged method = iota
	lost
	inRegister
	isOffset
	savedAtOffset
	isExpression
	savedAtExpression
)

// Unwind turns a frame's registers into its caller's, and returns where the caller goes on.
// It fails at the outermost frame, and where something that it needs cannot be read.
func (rule *Rule) Unwind(registers *Registers, stackPointer uint64, memory Memory) (pc uint64, ok bool) {
	callee := *registers
	frame, ok := rule.base.find(&callee, memory)
	if !ok {
		return 0, false
	}
	registers.Set(stackPointer, frame)
	for i := range rule.changed {
		r := &rule.changed[i]
		if value, ok := r.find(frame, &callee, memory); ok {
			registers.Set(r.register, value)
		} else {
			registers.Forget(r.register)
		}
	}
	pc, ok = registers.Get(rule.returnColumn)
	// Were it kept, a caller whose rule does not say where it saved its own would seem to call itself.
	registers.Forget(rule.returnColumn)
	return pc, ok
}

func (b *base) find(callee *Registers, memory Memory) (frame uint64, ok bool) {
	if b.expression != nil {
		return evaluate(b.expression, callee, memory)
	}
	value, ok := callee.Get(b.register)
	return value + b.offset, ok
}

func (r *recovery) find(frame uint64, callee *Registers, memory Memory) (value uint64, ok bool) {
	switch r.how {
	case inRegister:
		return callee.Get(r.operand)
	case isOffset:
		return frame + r.operand, true
	case savedAtOffset:
		return memory.Word(frame + r.operand)
	case isExpression:
		return evaluate(r.expression, callee, memory, frame)
	case savedAtExpression:
		if address, ok := evaluate(r.expression, callee, memory, frame); ok {
			return memory.Word(address)
		}
	}
	return 0, false
}
