package dwarflines

import (
	"slices"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// Call is a place in a function. Its line is 0 where the compiler gives none.
type Call struct {
	Function string
	File     File
	Line     int
}

// Calls returns the calls at an address, those that were inlined first. There are none where the
// tables are silent or damaged, or disagree.
func (d *Data) Calls(address uint64) []Call {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	defer d.trim()
	d.allowWork()
	var agreed []Call
	// Each unit that uses an inline function or a template may describe the copy that was kept.
	asked := 0
	for _, unit := range d.units {
		if asked == maxOpinions || unit.damage != nil || !unit.Covers(address) {
			continue
		}
		asked++
		var calls []Call
		calls, unit.damage = d.callsIn(unit, address)
		if agreed != nil && !slices.Equal(agreed, calls) {
			return nil
		}
		agreed = calls
	}
	return agreed
}

// maxOpinions bounds the units that are read for one address.
const maxOpinions = 3

func (d *Data) callsIn(unit *Unit, address uint64) (calls []Call, err error) {
	defer elffile.Recover(&err)
	reader, err := d.readerOf(unit)
	if err != nil {
		return nil, err
	}
	sequence, found := reader.lines.sequenceAt(address)
	if !found {
		return nil, nil
	}
	rows := sequence.covering(address)
	at := reader.instruction(rows, address)
	// A thread at a line's breakpoint is about to begin that line.
	if rows[0].address == address {
		begun, err := reader.statement(rows)
		if err != nil {
			return nil, err
		}
		if begun.scope != nil {
			at = begun
		}
	}
	for ; at.scope != nil; at = (place{at.scope.caller, at.scope.site}) {
		call, err := reader.call(at)
		if err != nil {
			return nil, err
		}
		calls = append(calls, call)
	}
	return calls, nil
}

func (r unitReader) call(at place) (Call, error) {
	function, err := r.describe(r.outline, at.scope)
	if err != nil {
		return Call{}, err
	}
	call := Call{Function: function.name, File: r.lines.file(at.file)}
	if call.File.Path != "" {
		call.Line = int(at.line)
	}
	return call, nil
}
