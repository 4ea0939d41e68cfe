package reports

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// folder is one stored run, or one shard of one.
type folder struct {
	dir      string
	manifest Manifest
	scenario *scenarios.Scenario
	damage   []string // lines that could not be read
}

func openFolder(dir string) (*folder, error) {
	f := &folder{dir: dir}
	if err := readJSON(filepath.Join(dir, manifestFile), &f.manifest); err != nil {
		return nil, err
	}
	if n := len(f.manifest.Sides); n != 1 && n != 2 {
		return nil, fmt.Errorf("%s is damaged: it has %d sides", filepath.Join(dir, manifestFile), n)
	}
	var err error
	f.scenario, err = scenarios.Load(filepath.Join(dir, scenarioFile))
	return f, err
}

// findFolders opens dir or, if it is a suite's, the runs in it.
func findFolders(dir string, depth int) ([]*folder, error) {
	if exists(filepath.Join(dir, manifestFile)) {
		f, err := openFolder(dir)
		return []*folder{f}, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("read the run: %w", err)
	}
	var all []*folder
	for _, entry := range entries {
		if entry.IsDir() && depth < 2 {
			found, err := findFolders(filepath.Join(dir, entry.Name()), depth+1)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
	}
	if len(all) == 0 && depth == 0 {
		return nil, fmt.Errorf("%s holds no run: there is no %s in it", dir, manifestFile)
	}
	return all, nil
}

type newerFormat struct{ format int }

func (n newerFormat) Error() string {
	return fmt.Sprintf("it has format %d, and this racewindow reads up to %d; upgrade racewindow", n.format, probes.Format)
}

// decode checks the format first, for a newer file may not fit at all.
func decode[T any](data []byte, into *T) error {
	if !bytes.HasPrefix(data, currentFormat) {
		var header struct{ Format int }
		switch err := json.Unmarshal(data, &header); {
		case err != nil:
			return fmt.Errorf("it is damaged: %w", err)
		case header.Format > probes.Format:
			return newerFormat{header.Format}
		case header.Format < 1:
			return errors.New("it has no format, so racewindow did not write it")
		}
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	return nil
}

// currentFormat begins every line that this version writes, and spares it a second parse.
var currentFormat = fmt.Appendf(nil, `{"format":%d,`, probes.Format)

func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := decode(data, into); err != nil {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	return nil
}

// eachLine visits a file's records. It notes a damaged line, and reads on.
func eachLine[T any](f *folder, name string, visit func(*T)) error {
	const mostNoted = 5
	path := filepath.Join(f.dir, name)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && name != trialsFile {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(file, 256<<10)
	for number := 1; ; number++ {
		line, readErr := lines.ReadBytes('\n')
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		if len(bytes.TrimSpace(line)) > 0 {
			record := new(T)
			switch err := decode(line, record); {
			case errors.As(err, new(newerFormat)):
				return fmt.Errorf("cannot read %s:%d: %w", path, number, err)
			case err == nil:
				visit(record)
			default:
				note := fmt.Sprintf("%s:%d was left out: %v", path, number, err)
				if readErr != nil {
					note = fmt.Sprintf("%s:%d was left out: the last line is torn, as by a kill or a full disk; all before it was read", path, number)
				}
				if len(f.damage) < mostNoted && !slices.Contains(f.damage, note) {
					f.damage = append(f.damage, note)
				}
			}
		}
		if readErr != nil {
			return nil
		}
	}
}

// ReadCase reads a case file, and the scenario in it.
func ReadCase(path string, overrides ...string) (Case, *scenarios.Scenario, error) {
	var c Case
	if err := readJSON(path, &c); err != nil {
		return c, nil, err
	}
	aim := c.Shot.Aim
	if c.Rule == "" || aim == nil || aim.Name == "" || aim.N < 1 || aim.Wait <= 0 || aim.Hold < 0 ||
		aim.Edge != probes.Entry && aim.Edge != probes.Exit || aim.Phase != probes.Running && aim.Phase != probes.Shutdown {
		return c, nil, fmt.Errorf("cannot read %s: it is damaged, or not a case: it lacks a rule or a whole point", path)
	}
	scenario, err := scenarios.Parse(path+" (its scenario)", []byte(c.Scenario), overrides...)
	return c, scenario, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
