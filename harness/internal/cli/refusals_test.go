package cli_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	"github.com/racewindow/racewindow/harness/internal/cli"
)

var _ = Describe("Bad input", func() {
	DescribeTable("in a scenario is refused once, with its cause and place", func(scenario string, causes ...string) {
		p := asuser.New(asuser.Files{"s.yaml": scenario})
		result := p.Call(cli.Main, "run", "s.yaml", "--runtime", "local")
		Expect(result).To(refusal(causes...))
		Expect(strings.Count(result.Stderr, causes[0])).To(Equal(1))
		Expect(p.Path(".racewindow")).NotTo(BeADirectory())
	},
		Entry("an unknown key", "target: {command: x}\nsentinal: y", `did you mean "sentinel"`, "s.yaml:2"),
		Entry("a bad duration", "target: {command: x}\nstop:\n  grace: 5", "has no unit", "s.yaml:3"),
		Entry("a variable in a glob", "target: {command: x}\nexpect: {leftovers: [$HOME/lock]}", "$HOME", "s.yaml:2"),
	)

	DescribeTable("on the command line is refused before anything is stored", func(line, cause string) {
		p := asuser.New(asuser.Files{
			"s.yaml":          "target: {command: sleep 600}\nworkers: {start: 'start-{id}'}\nexpect: {late_starts: 0}",
			"app.sh":          "#!/bin/sh\necho hello",
			"empty/notes.txt": "",
		})
		Expect(p.Call(cli.Main, strings.Fields(line)...)).To(refusal(cause))
		Expect(p.Path(".racewindow")).NotTo(BeADirectory())
	},
		EntryDescription("%s%.0s"),
		Entry(nil, "rnu", `unknown command "rnu"`),
		Entry(nil, "run s.yaml --trails 3", "see racewindow run --help"),
		Entry(nil, "run", "name a scenario file, or a command after --"),
		Entry(nil, "run none.yaml", "none.yaml"),
		Entry(nil, "run empty", "has no .yaml or .yml file"),
		Entry(nil, "run ./app.sh", "racewindow run -- ./app.sh"),
		Entry(nil, "run s.yaml -n 0", "must be 1 or more"),
		Entry(nil, "run s.yaml --jobs 0", "must be 1 or more"),
		Entry(nil, "run s.yaml --jobs 100000", "jobs must be from 1 to"),
		Entry(nil, "run s.yaml --format pdf", "pdf"),
		Entry(nil, "run s.yaml --shard 3/2", "3/2"),
		Entry(nil, "run s.yaml --runtime cloud", "cloud"),
		Entry(nil, "run s.yaml --signal TREM", "TREM"),
		Entry(nil, "run s.yaml --load=", "--load needs a URL"),
		Entry(nil, "run s.yaml --set expect.late_starts=", "null"),
		Entry(nil, "sweep s.yaml --points=", "--points needs calls, lines or all"),
		Entry(nil, "sweep s.yaml --points branches", `"branches" is no kind of point`),
		Entry(nil, "sweep s.yaml --hold -1s", "cannot be negative"),
		Entry(nil, "compare s.yaml --before . --hold 1s", "go with --sweep"),
		Entry(nil, "compare s.yaml --before . --require cured", "cured"),
		Entry(nil, "compare s.yaml --before . --sweep --only app.c:6", "app.c:6"),
		Entry(nil, "compare s.yaml --before . --sweep --only main.func1", "closure"),
		Entry(nil, "replay case.json --shard 1/2", "cannot be sharded"),
		Entry(nil, "init -o s.yaml -- true", "exists already"),
		Entry(nil, "demo swarm", "swarm"),
	)

	It("in several files is told for each", func() {
		files := asuser.Files{"a.yaml": "target: {comand: x}", "b.yaml": "target: {command: x}\ntrails: 3"}
		Expect(racewindow(files, "run", ".")).To(refusal("a.yaml:1", "b.yaml:2"))
	})

	It("in a case is refused", func() {
		caseOf := func(run string) string {
			return string(asuser.Must(os.ReadFile(filepath.Join(asuser.Released("dc96838", run), "cases/1.json"))))
		}
		saved := caseOf("lines-c")
		files := asuser.Files{
			"torn.json":  saved[:len(saved)/2],
			"newer.json": strings.Replace(saved, `"format": 1`, `"format": 99`, 1),
			"other.json": `{"format": 1}`,
			"point.json": saved,
			"order.json": caseOf("compose"),
		}
		Expect(racewindow(files, "replay", "torn.json")).To(refusal("torn.json", "damaged"))
		Expect(racewindow(files, "replay", "newer.json")).To(refusal("format 99", "upgrade"))
		Expect(racewindow(files, "replay", "other.json")).To(refusal("not a case"))
		Expect(racewindow(files, "replay", "point.json", "--hold", "-1s")).To(refusal("cannot be negative"))
		Expect(racewindow(files, "replay", "order.json", "--hold", "1s")).To(refusal("no point at which to hold"))
	})
})
