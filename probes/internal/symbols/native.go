package symbols

import "github.com/racewindow/racewindow/probes"

func (m *Module) nativeFrames(uint64) []probes.Frame { return nil }

func (m *Module) nativeLines() (*Table, error) { return nil, ErrNoTable }
