package session

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/layout"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/scenarios"
)

func TestSession(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "harness/internal/session")
}

const lone = "target: {command: [./app], dir: .}\n"

// folder makes one with files in it, given as names and contents in turn.
func folder(files ...string) string {
	GinkgoHelper()
	dir, err := filepath.EvalSymlinks(GinkgoT().TempDir())
	Expect(err).NotTo(HaveOccurred())
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		Expect(os.WriteFile(path, []byte(files[i+1]), 0o755)).To(Succeed())
	}
	return dir
}

// unread returns a group of one side, on the local runtime, whose scenario lies beside the files.
func unread(scenario string, files ...string) (*Group, *Session) {
	GinkgoHelper()
	written, err := scenarios.Load(filepath.Join(folder(append(files, "racewindow.yaml", scenario)...), "racewindow.yaml"))
	Expect(err).NotTo(HaveOccurred())
	g := &Group{run: newRun(Config{Scenario: written, Runtime: Local, Log: func(string) {}})}
	g.inputs, err = ReadInputs(context.Background(), written)
	Expect(err).NotTo(HaveOccurred())
	g.Sessions = []*Session{newSession(g.run, store.Side{})}
	DeferCleanup(func() {
		g.engine = nil // a spec's own has no connection
		Expect(g.Close()).To(Succeed())
	})
	return g, g.Sessions[0]
}

// read is unread, with the side's files found and laid out.
func read(scenario string, files ...string) (*Group, *Session) {
	GinkgoHelper()
	g, s := unread(scenario, files...)
	Expect(s.source.find(context.Background())).To(Succeed())
	s.workspace.layout = layout.Of(s.source.topology, "")
	return g, s
}
