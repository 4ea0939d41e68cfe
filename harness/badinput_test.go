package harness_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
)

var _ = Describe("Bad input", func() {
	DescribeTable("is refused once, with its cause and place", func(scenario string, files asuser.Files, causes ...string) {
		p := asuser.New(files)
		p.Write(asuser.Files{"s.yaml": scenario})
		result := run(p, "local", 1000)
		Expect(result).To(refusal(causes...))
		Expect(strings.Count(result.Stderr, causes[0])).To(Equal(1))
		Expect(p.Path(".racewindow")).NotTo(BeADirectory())
	},
		Entry("a missing command", "\ntarget:\n  command: no-such-program", nil, "is not on the trial's PATH", "s.yaml:3"),
		Entry("a missing script", "target: {command: bash nope.sh}", nil, `"nope.sh" not found`),
		Entry("a missing folder", "target: {command: x, dir: nowhere}", nil, "is not a folder"),
		Entry("CRLF in a script that is run", "target: {command: ./a.sh}", asuser.Files{"a.sh": "#!/bin/sh\r\n"}, "CRLF", "a.sh:1"),
		Entry("CRLF in a script given to a shell", "target: {command: bash a.sh}", asuser.Files{"a.sh": "true\ntrue\r\n"}, "CRLF", "a.sh:2"),
		Entry("no run bit", "target: {command: ./a.sh}", asuser.Files{"a.sh": "true"}, "no run bit"),
		Entry("a missing interpreter", "target: {command: ./a}", asuser.Files{"a": "#!/opt/none\n"}, "no interpreter /opt/none"),
		Entry("a file that is no program", "target: {command: ./a, setup: chmod +x a}", asuser.Files{"a": "true"}, "no #! line"),
		Entry("a failing setup", "target:\n  command: 'true'\n  setup: echo $((6*7)); exit 9", nil, "exit status 9", "42", "s.yaml:3"),
		Entry("a failing build", "target:\n  command: 'true'\n  build: echo $((6*7)); exit 9", nil, "the build failed", "42", "s.yaml:3"),
		Entry("a failing service", "target: {command: 'true'}\nservices: [{command: 'false', ready: {tcp: 1}}]", nil, "before it was ready", "s.yaml:2"),
		Entry("a check that cannot run", "target: {command: sleep 9}\nexpect: {check: ./none.sh}", nil, "could not be run", "s.yaml:2"),
		Entry("an unset variable", "target: {command: x, env: {A: '${NOT_SET}'}}", nil, "NOT_SET is not set"),
		Entry("an image on the local runtime", "target: {image: x}", nil, "needs the docker runtime"),
	)

	It("gives a line to repeat a run by that can be pasted", func() {
		p := script(idle, "")
		first := run(p, "local", 1, "--out", "my out").Summary().Run
		Expect(p.Finish(asuser.Start(p.Program("sh", "-c", first.Command))).Summary().Run.Seed).To(Equal(first.Seed))
	})

	It("never overwrites a run", func() {
		p := script(idle, "")
		Expect(run(p, "local", 1, "--out", "out").Status).To(BeZero())
		first := asuser.Must(os.ReadFile(p.Path("out/trials.jsonl")))
		Expect(run(p, "local", 1, "--out", "out")).To(refusal("holds a run already"))
		Expect(os.ReadFile(p.Path("out/trials.jsonl"))).To(Equal(first))
		p.Write(asuser.Files{"scenario.yaml": "the user's own"})
		Expect(run(p, "local", 1, "--out", ".")).To(refusal("its own scenario.yaml"))
	})

	It("gives up early on a target that never gets ready", func() {
		p := script("echo still booting; sleep 600", "")
		p.Write(asuser.Files{"ready": "left by an earlier run"})
		result := run(p, "local", 100)
		Expect(result.Summary()).To(And(BeInconclusive(), HaveDiagnosis("stale-evidence"), HaveField("Trials", 2)))
		Expect(result.Stdout).To(ContainSubstring("still booting"))
	})

	It("names the way out where user namespaces are forbidden", func() {
		p := script(idle, "")
		p.Wrap = []string{"unshare", "-Ur", "sh", "-c", `echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`, "sh"} // in that namespace only
		Expect(run(p, "local", 1)).To(refusal("--runtime docker", "user.max_user_namespaces"))
	})

	It("goes on to the local runtime if no engine answers, unless docker was asked for", func() {
		p := script(idle, "")
		p.Env = []string{"DOCKER_HOST=unix://" + filepath.Join(p.Tmp, "none.sock")}
		Expect(run(p, "auto", 1).Summary().Runtime).To(Equal("local"))
		Expect(run(p, "docker", 1)).To(refusal("no Docker engine answers", "--runtime local"))
	})
})
