package compose_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/scenarios/internal/compose"
	"github.com/racewindow/racewindow/scenarios/topology"
)

func TestCompose(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "compose")
}

// dir holds the files of one spec.
var dir string

var _ = BeforeEach(func() {
	dir = GinkgoT().TempDir()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "COMPOSE_") {
			GinkgoT().Setenv(name, "")
		}
	}
})

// write drops a first newline, so that line 1 of a text can stand on a line of its own.
func write(name, text string) string {
	GinkgoHelper()
	path := filepath.Join(dir, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	Expect(os.WriteFile(path, []byte(strings.TrimPrefix(text, "\n")), 0o644)).To(Succeed())
	return path
}

func read(text string, profiles ...string) *topology.Topology {
	GinkgoHelper()
	s, err := compose.Read(context.Background(), write("compose.yaml", text), profiles)
	Expect(err).NotTo(HaveOccurred())
	return s
}

func refusal(text string) string {
	GinkgoHelper()
	_, err := compose.Read(context.Background(), write("compose.yaml", text), nil)
	Expect(err).To(HaveOccurred())
	return err.Error()
}

// web is a file of one service, whose further attributes begin on line 4.
func web(attributes ...string) string {
	return "services:\n  web:\n    image: web\n    " + strings.Join(attributes, "\n    ") + "\n"
}

func gapsOf(s *topology.Topology) []string {
	GinkgoHelper()
	var messages []string
	for _, gap := range s.Gaps {
		Expect(gap.Code).To(Equal(topology.NotHonoured))
		messages = append(messages, gap.Message)
	}
	return messages
}

func namesOf(s *topology.Topology) []string {
	var names []string
	for _, p := range s.Programs {
		names = append(names, p.Name)
	}
	return names
}
