package store

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/limited"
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

	sizes map[string]int64 // see [manifestRecord]
}

func openFolder(dir string) (*Folder, error) {
	manifest := filepath.Join(dir, manifestFile)
	var record manifestRecord
	if err := readJSON(manifest, &record); err != nil {
		return nil, err
	}
	f := &Folder{Dir: dir, Manifest: record.Manifest, sizes: record.Sizes}
	if n := len(f.Manifest.Sides); n != 1 && n != 2 {
		return nil, fmt.Errorf("%s is damaged: it has %d sides", manifest, n)
	}
	if loss := f.lossOf(scenarioFile); loss != "" { // what is left of it would have other rules
		return nil, fmt.Errorf("%s; %s", loss, restore)
	}
	var err error
	if f.Scenario, err = scenarios.Load(filepath.Join(dir, scenarioFile)); err != nil {
		return nil, fmt.Errorf("the scenario of the run in %s cannot be read; %s:\n%w", dir, restore, err)
	}
	if f.Scenario.HasPrograms() && !f.Manifest.hasOutlines() {
		return nil, fmt.Errorf("%s is damaged: it lacks the programs of a side", manifest)
	}
	return f, nil
}

// lossOf says how a file has less than the run left in it, or returns "" if that is not known of it.
func (f *Folder) lossOf(name string) string {
	path := filepath.Join(f.Dir, name)
	size, wasStored := f.sizes[name]
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) && (wasStored || name == trialsFile || name == scenarioFile):
		return path + " is missing"
	case err == nil && info.Size() < size:
		return fmt.Sprintf("%s is cut short: it has %d of its %d bytes", path, info.Size(), size)
	}
	return ""
}

func (m Manifest) hasOutlines() bool {
	isEmpty := func(o *topology.Outline) bool { return o == nil || len(o.Stopped()) == 0 }
	return len(m.Outlines) == len(m.Sides) && !slices.ContainsFunc(m.Outlines, isEmpty)
}

// EachTrial visits the trials that statistics count.
func (f *Folder) EachTrial(visit func(*probes.Trial)) error { return eachLine(f, trialsFile, visit) }

// EachExtra visits the replays of findings, and the diagnostic trials.
func (f *Folder) EachExtra(visit func(*probes.Trial)) error { return eachLine(f, extrasFile, visit) }

// EachPointList visits the lists of a sweep's points: the superseded ones last.
func (f *Folder) EachPointList(visit func(*PointList)) error {
	var lists []*PointList
	err := eachLine(f, pointsFile, func(list *PointList) {
		for _, earlier := range lists {
			earlier.Superseded = earlier.Superseded || list.Resumed && earlier.Side == list.Side
		}
		lists = append(lists, list)
	})
	for _, superseded := range []bool{false, true} {
		for _, list := range lists {
			if list.Superseded == superseded {
				visit(list)
			}
		}
	}
	return err
}

// eachLine visits a file's records. It notes a damaged line, and reads on.
func eachLine[T any](f *Folder, name string, visit func(*T)) error {
	path := filepath.Join(f.Dir, name)
	loss := f.lossOf(name)
	defer func() { f.noteDamage(loss) }()
	file, err := limited.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // most are made only when needed
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, readBuffer), int(largestLine))
	var isLast bool
	lines.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEnd)
		isLast = advance > 0 && data[advance-1] != '\n'
		return advance, line, err
	})
	// No two records of a run are the same, but a copy that is made twice can add to a file.
	info, err := file.Stat()
	hasGrown := err == nil && f.sizes != nil && info.Size() > f.sizes[name]
	seen := map[[sha256.Size]byte]bool{}
	number := 1
	for ; lines.Scan(); number++ {
		line := lines.Bytes()
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if hasGrown {
			sum := sha256.Sum256(line)
			if seen[sum] {
				f.noteDamage(path + " has some lines twice; each was counted once")
				continue
			}
			seen[sum] = true
		}
		record := new(T)
		switch err := decode(line, record); {
		case err == nil:
			visit(record)
		case errors.As(err, new(newerFormat)):
			return fmt.Errorf("cannot read %s:%d: %w", path, number, err)
		case isLast:
			loss = fmt.Sprintf("%s:%d was left out: the last line is torn, "+
				"as by a kill or a full disk; all before it was read", path, number)
		default:
			f.noteDamage(fmt.Sprintf("%s:%d was left out: %v", path, number, err))
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		f.noteDamage(fmt.Sprintf("%s:%d and all after it was left out: a line may have at most %v", path, number, largestLine))
		return nil
	}
	return lines.Err()
}

func (f *Folder) noteDamage(note string) {
	if note != "" && len(f.Damage) < mostDamageNoted && !slices.Contains(f.Damage, note) {
		f.Damage = append(f.Damage, note)
	}
}

// ScenarioOf returns the path of the scenario in a run's folder.
func ScenarioOf(dir string) string { return filepath.Join(dir, scenarioFile) }
