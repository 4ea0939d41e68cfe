package cfi

import "github.com/racewindow/racewindow/probes/internal/debuginfo/cursor"

// A function's record is a program. Run up to an address, it leaves a row that says where
// the caller's registers are at that address.

// The instructions, DW_CFA_* in the standard. The first three have an operand in their low bits.
const (
	operandMask     = 0x3f
	cfaAdvanceShort = 0x40
	cfaOffsetShort  = 0x80
	cfaRestoreShort = 0xc0

	cfaNop                 = 0x00
	cfaSetLocation         = 0x01
	cfaAdvance1            = 0x02
	cfaAdvance2            = 0x03
	cfaAdvance4            = 0x04
	cfaOffset              = 0x05
	cfaRestore             = 0x06
	cfaUndefined           = 0x07
	cfaSameValue           = 0x08
	cfaRegister            = 0x09
	cfaRememberState       = 0x0a
	cfaRestoreState        = 0x0b
	cfaDefine              = 0x0c
	cfaDefineRegister      = 0x0d
	cfaDefineOffset        = 0x0e
	cfaDefineExpression    = 0x0f
	cfaExpression          = 0x10
	cfaOffsetSigned        = 0x11
	cfaDefineSigned        = 0x12
	cfaDefineOffsetSigned  = 0x13
	cfaValueOffset         = 0x14
	cfaValueOffsetSigned   = 0x15
	cfaValueExpression     = 0x16
	cfaToggleReturnSigning = 0x2d
	cfaArgumentsSize       = 0x2e
	cfaNegativeOffset      = 0x2f
)

const maxRemembered = 16

type row struct {
	base      base
	registers [columns]recovery
}

type machine struct {
	common     common
	location   uint64
	row        row
	initial    row // as the common program left it
	remembered []row
}

func (f function) ruleAt(address uint64) *Rule {
	m := machine{common: f.common, location: f.start}
	m.row.base.register = columns // none, until one is defined
	if !m.run(f.common.program, address) {
		return nil
	}
	m.initial = m.row
	if !m.run(f.program, address) {
		return nil
	}
	rule := &Rule{
		Signal:       f.common.signal,
		Entry:        f.start,
		base:         m.row.base,
		returnColumn: f.common.returnColumn,
	}
	for _, r := range m.row.registers {
		if r.how != unchanged {
			rule.changed = append(rule.changed, r)
		}
	}
	return rule
}

func (m *machine) run(c cursor.Cursor, address uint64) (ok bool) {
	for c.More() && m.location <= address {
		op := c.Byte()
		operand := uint64(op & operandMask)
		switch op &^ operandMask {
		case cfaAdvanceShort:
			m.location += operand * m.common.codeUnit
		case cfaOffsetShort:
			m.set(recovery{register: operand, how: savedAtOffset, operand: c.ULEB() * m.common.dataUnit})
		case cfaRestoreShort:
			m.restore(operand)
		default:
			if !m.control(op, &c) && !m.defineBase(op, &c) && !m.defineRegister(op, &c) {
				return false
			}
		}
	}
	return !c.Failed
}

func (m *machine) control(op byte, c *cursor.Cursor) (done bool) {
	switch op {
	case cfaNop, cfaToggleReturnSigning: // whoever uses a return address strips its signature
	case cfaArgumentsSize:
		c.ULEB()
	case cfaSetLocation:
		m.location = pointer(c, m.common.pointers)
	case cfaAdvance1, cfaAdvance2, cfaAdvance4:
		m.location += c.Unsigned(1<<(op-cfaAdvance1)) * m.common.codeUnit
	case cfaRememberState:
		m.remembered = append(m.remembered, m.row)
		return len(m.remembered) <= maxRemembered
	case cfaRestoreState:
		last := len(m.remembered) - 1
		if last < 0 {
			return false
		}
		m.row = m.remembered[last]
		m.remembered = m.remembered[:last]
	default:
		return false
	}
	return true
}

func (m *machine) defineBase(op byte, c *cursor.Cursor) (done bool) {
	b := &m.row.base
	switch op {
	case cfaDefine:
		*b = base{register: c.ULEB(), offset: c.ULEB()}
	case cfaDefineSigned:
		*b = base{register: c.ULEB(), offset: c.SLEB() * m.common.dataUnit}
	case cfaDefineRegister:
		*b = base{register: c.ULEB(), offset: b.offset}
	case cfaDefineOffset:
		b.offset = c.ULEB()
	case cfaDefineOffsetSigned:
		b.offset = c.SLEB() * m.common.dataUnit
	case cfaDefineExpression:
		b.register = columns
		b.expression = c.Block().Data
	default:
		return false
	}
	return true
}

func (m *machine) defineRegister(op byte, c *cursor.Cursor) (done bool) {
	register := c.ULEB()
	unit := m.common.dataUnit
	switch op {
	case cfaRestore:
		m.restore(register)
	case cfaUndefined:
		m.set(recovery{register: register, how: lost})
	case cfaSameValue:
		m.set(recovery{register: register, how: unchanged})
	case cfaRegister:
		m.set(recovery{register: register, how: inRegister, operand: c.ULEB()})
	case cfaOffset:
		m.set(recovery{register: register, how: savedAtOffset, operand: c.ULEB() * unit})
	case cfaOffsetSigned:
		m.set(recovery{register: register, how: savedAtOffset, operand: c.SLEB() * unit})
	case cfaNegativeOffset:
		m.set(recovery{register: register, how: savedAtOffset, operand: -c.ULEB() * unit})
	case cfaValueOffset:
		m.set(recovery{register: register, how: isOffset, operand: c.ULEB() * unit})
	case cfaValueOffsetSigned:
		m.set(recovery{register: register, how: isOffset, operand: c.SLEB() * unit})
	case cfaExpression:
		m.set(recovery{register: register, how: savedAtExpression, expression: c.Block().Data})
	case cfaValueExpression:
		m.set(recovery{register: register, how: isExpression, expression: c.Block().Data})
	default:
		return false
	}
	return true
}

// set leaves out the registers for vectors and the like, on which no caller's place depends.
func (m *machine) set(r recovery) {
	if r.register < columns {
		m.row.registers[r.register] = r
	}
}

func (m *machine) restore(register uint64) {
	if register < columns {
		m.row.registers[register] = m.initial.registers[register]
	}
}
