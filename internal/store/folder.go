package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

const (
	mostDamageNoted = 5
	readBuffer      = 256 << 10
)

// Folder is one stored run, or one shard of one. Its trials are read from disk each
// time they are asked for, as a long run does not fit in memory.
type Folder struct {
	Dir      string
	Manifest Manifest
	Scenario *scenarios.Scenario
	Damage   []string // what could not be read, so far
}

func openFolder(dir string) (*Folder, error) {
	f := &Folder{Dir: dir}
	manifest := filepath.Join(dir, manifestFile)
	if err := readJSON(manifest, &f.Manifest); err != nil {
		return nil, err
	}
	if n := len(f.Manifest.Sides); n != 1 && n != 2 {
		return nil, fmt.Errorf("%s is damaged: it has %d sides", manifest, n)
	}
	var err error
	f.Scenario, err = scenarios.Load(filepath.Join(dir, scenarioFile))
	if err == nil && f.Scenario.HasPrograms() && !f.Manifest.hasOutlines() {
		return nil, fmt.Errorf("%s is damaged: it lacks the programs of a side", manifest)
	}
	return f, err
}

func (m Manifest) hasOutlines() bool {
	isEmpty := func(o *topology.Outline) bool { return o == nil || len(o.Stopped()) == 0 }
	return len(m.Outlines) == len(m.Sides) && !slices.ContainsFunc(m.Outlines, isEmpty)
}

// EachTrial visits the trials that statistics count.
func (f *Folder) EachTrial(visit func(*probes.Trial)) error { return eachLine(f, trialsFile, visit) }

// EachExtra visits the replays of findings, and the diagnostic trials.
func (f *Folder) EachExtra(visit func(*probes.Trial)) error { return eachLine(f, extrasFile, visit) }

// EachPointList visits the points of a sweep, a list for each side.
func (f *Folder) EachPointList(visit func(*PointList)) error { return eachLine(f, pointsFile, visit) }

// eachLine visits a file's records. It notes a damaged line, and reads on.
func eachLine[T any](f *Folder, name string, visit func(*T)) error {
	path := filepath.Join(f.Dir, name)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && name != trialsFile { // the others are made when needed
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(file, readBuffer)
	for number, atEnd := 1, false; !atEnd; number++ {
		line, err := lines.ReadBytes('\n')
		if atEnd = errors.Is(err, io.EOF); err != nil && !atEnd {
			return err
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		record := new(T)
		switch err := decode(line, record); {
		case err == nil:
			visit(record)
		case errors.As(err, new(newerFormat)):
			return fmt.Errorf("cannot read %s:%d: %w", path, number, err)
		case atEnd:
			f.noteDamage(fmt.Sprintf("%s:%d was left out: the last line is torn, "+
				"as by a kill or a full disk; all before it was read", path, number))
		default:
			f.noteDamage(fmt.Sprintf("%s:%d was left out: %v", path, number, err))
		}
	}
	return nil
}

func (f *Folder) noteDamage(note string) {
	if len(f.Damage) < mostDamageNoted && !slices.Contains(f.Damage, note) {
		f.Damage = append(f.Damage, note)
	}
}
