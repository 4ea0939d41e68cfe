package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/internal/document"
	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
)

var shorthands = func() document.Shorthands {
	s := document.Shorthands{}
	document.Shorthand(s, splitCommand)
	document.Shorthand(s, func(glob string) (Evidence, error) { return Evidence{File: glob}, nil })
	document.Shorthand(s, func(glob string) (IDs, error) { return IDs{File: glob}, nil })
	document.Shorthand(s, func(glob string) (Intact, error) { return Intact{File: glob}, nil })
	document.Shorthand(s, parseRestart)
	document.Shorthand(s, ParseReload)
	document.Shorthand(s, parseRollout)
	return s
}()

// Load reads and validates a scenario file. Each override is key.path=value. A Compose file or a
// Kubernetes manifest stands for the scenario that has only that under from.
func Load(path string, overrides ...string) (*Scenario, error) {
	data, err := yamlfile.Any.Read(path, path)
	if _, isSystems := errors.AsType[*fs.PathError](err); isSystems {
		return nil, fmt.Errorf("read the scenario: %w; name a file that can be read, or a command after --", err)
	}
	var s *Scenario
	if err == nil {
		s, err = Parse(path, data, overrides...)
	}
	if err != nil {
		return nil, explainMistake(path, data, err)
	}
	return s, nil
}

// Parse is [Load] for a scenario in memory. The paths of the host in it are
// made absolute, starting from the folder of name; none need exist.
func Parse(name string, data []byte, overrides ...string) (*Scenario, error) {
	if describesPrograms(data) && !isScenario(data, overrides) {
		data = nil
		overrides = slices.Insert(slices.Clone(overrides), 0, "from="+strconv.Quote(filepath.Base(name)))
	}
	doc, err := readDocument(name, data, overrides)
	if err != nil {
		return nil, err
	}
	// A newer file has keys that mean nothing here; its version is the real cause.
	s := &Scenario{source: doc}
	err = document.Decode(doc, s, shorthands)
	if newer := s.Version > 1 || s.Format > probes.Format; err != nil && !newer {
		return nil, err
	}
	s.Load.Each(func(key string, client *Traffic) {
		client.OnlyIdle = client.Idle > 0 && client.Concurrency == 0 && doc.Has(key+".concurrency")
	})
	if s.Rollout != nil && s.Rollout.off {
		s.Rollout = nil
	}
	if s.Restart != nil && s.Restart.off {
		s.Restart = nil
		if s.hasDiskFault() { // which would bring one by default
			s.Expect.Recovers = cmp.Or(s.Expect.Recovers, new(false))
		}
	}
	if err := s.Validate(); err != nil {
		return nil, err
	}
	folder, err := filepath.Abs(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	if s.HasPrograms() {
		s.anchorPrograms(folder)
	} else {
		s.Target.anchor(folder)
	}
	s.Load.Each(func(_ string, client *Traffic) {
		if client.Proto != "" && s.Target.Dir == "" && !filepath.IsAbs(client.Proto) {
			client.Proto = filepath.Join(folder, client.Proto)
		}
	})
	return s, nil
}

// isScenario tells one whose lone service is a mapping, as those of a Compose file are.
func isScenario(data []byte, overrides []string) bool {
	doc, err := readDocument("", data, overrides)
	return err == nil && doc.Has("services.command") && doc.Has("target")
}

func readDocument(name string, data []byte, overrides []string) (*document.Document, error) {
	doc, err := document.Parse(name, data)
	if err != nil {
		return nil, err
	}
	for _, override := range overrides {
		if err := cmp.Or(spellOut(doc, override), doc.Set(override)); err != nil {
			return nil, err
		}
	}
	return doc, doc.Unfold("expect", "check", "command", "check_on")
}

func (t *Target) anchor(folder string) {
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(folder, path)
	}
	if t.Dir != "" || len(t.Command) > 0 { // an image's own command needs no files of the host
		t.Dir = absolute(t.Dir)
	}
	if t.Dockerfile != "" {
		t.Dockerfile = absolute(t.Dockerfile)
	}
	anchorMounts(t.Mounts, absolute)
}

func anchorMounts(mounts []string, absolute func(string) string) {
	for i, mount := range mounts {
		host, inside, renamed := strings.Cut(mount, ":")
		if mounts[i] = absolute(host); renamed {
			mounts[i] += ":" + inside
		}
	}
}

// Name returns the path that the scenario was loaded from, or else its command or image.
func (s *Scenario) Name() string {
	switch {
	case s.File() != "":
		return s.File()
	case s.HasPrograms():
		return cmp.Or(s.From, "programs")
	case len(s.Target.Command) > 0:
		return s.Target.Command.String()
	default:
		return s.Target.Image + s.Target.Dockerfile
	}
}

// ErrorAt returns a [*probes.SetupError] about a dotted key, with the file, line and excerpt
// where the scenario has them.
func (s *Scenario) ErrorAt(key, message string) error {
	if s.source == nil {
		return &probes.SetupError{Key: key, Message: key + ": " + message}
	}
	return &probes.SetupError{Key: key, Message: s.source.ErrorAtKey(key, message).Error()}
}

// YAML writes the scenario as a file. ${VAR} stays unexpanded.
func (s *Scenario) YAML() ([]byte, error) { return document.Encode(s) }
