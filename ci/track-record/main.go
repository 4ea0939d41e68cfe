// Command track-record runs racewindow on real, unmodified programs, and prints the figures of
// docs/track-record.md. It fails if a bug no longer shows, or shows in the release that fixed it.
// Run it through `make track-record`; ONLY picks subjects or groups by name, and KEEP names a folder
// to keep the runs in. With ALL=yes, each sweep is set against one with --points all. With BLIND=only, it makes
// only the blind audits of the reported bugs. SETTING picks the settings of a subject by a part of their titles.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/ci/internal/drive"
)

func main() {
	if surprises := run(os.Args[1:]); len(surprises) > 0 {
		log.Fatal(strings.Join(surprises, "; "))
	}
}

func run(only []string) (surprises []string) {
	b := drive.New()
	defer os.RemoveAll(b.Dir)
	b.Dir = cmp.Or(os.Getenv("KEEP"), b.Dir)
	unknown := slices.Clone(only)
	wanted := func(name string) bool {
		unknown = slices.DeleteFunc(unknown, func(asked string) bool { return asked == name })
		return len(only) == 0 || slices.Contains(only, name)
	}
	if os.Getenv("BLIND") == "only" {
		printBlind(b, bugs.subjects(wanted))
		return nil
	}
	for _, g := range []group{bugs, libraries, tools, services, disks} {
		surprises = append(surprises, printTable(b, g.subjects(wanted))...)
	}
	printServers(b, wanted)
	printReloads(b, wanted)
	for _, name := range unknown {
		surprises = append(surprises, "nothing is named "+name)
	}
	return surprises
}

func printTable(b *drive.Bench, subjects []subject) (surprises []string) {
	if len(subjects) == 0 {
		return nil
	}
	fmt.Printf("\n%s\n\n%s\n", subjects[0].group, tableHead)
	var notes []string
	for _, s := range subjects {
		output(append([]string{"bash", ".ci/install"}, s.packages()...)...)
		for _, m := range s.measure(b) {
			fmt.Println(m.row())
			notes = append(notes, m.notes()...)
			if surprise := m.surprise(); surprise != "" {
				surprises = append(surprises, surprise)
			}
		}
	}
	fmt.Println("\n" + strings.Join(notes, "\n"))
	return surprises
}

func printBlind(b *drive.Bench, subjects []subject) {
	for _, s := range subjects {
		output(append([]string{"bash", ".ci/install"}, s.packages()...)...)
		audit := s.auditBlind(b)
		fmt.Printf("| %s | %s |\n%s\n", s.name(), audit.cell(), strings.Join(audit.notes(s.Program), "\n"))
	}
}
