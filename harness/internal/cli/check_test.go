package cli_test

import (
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	"github.com/racewindow/racewindow/harness/internal/cli"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// checked returns the scenario that check prints.
func checked(files asuser.Files, args ...string) *scenarios.Scenario {
	GinkgoHelper()
	result := racewindow(files, append([]string{"check"}, args...)...)
	Expect(result.Status).To(BeZero(), result.Stderr)
	return asuser.Must(scenarios.Parse("", []byte(result.Stdout)))
}

// sameAs matches a scenario that means what a file with these keys and the command `true` does.
func sameAs(keys string) OmegaMatcher {
	GinkgoHelper()
	withoutFolder := func(s *scenarios.Scenario) string {
		s.Target.Dir = ""
		return string(asuser.Must(s.YAML()))
	}
	written := checked(asuser.Files{"racewindow.yaml": "target: {command: 'true'}\n" + keys})
	return WithTransform(withoutFolder, Equal(withoutFolder(written)))
}

var _ = Describe("Flags", func() {
	DescribeTable("mean what keys do", func(flags, keys string) {
		Expect(checked(nil, append(strings.Fields(flags), "--", "true")...)).To(sameAs(keys))
	},
		EntryDescription("%s%.0s"),
		Entry(nil, "--ready state/up", "ready: {file: state/up}"),
		Entry(nil, "--ready {a,b}/up", "ready: {file: '{a,b}/up'}"),
		Entry(nil, "--ready line:^up:[0-9]", "ready: {line: '^up:[0-9]'}"),
		Entry(nil, "--ready tcp:8080", "ready: {tcp: 8080}"),
		Entry(nil, "--ready http://localhost:8080/up", "ready: {http: 'http://localhost:8080/up'}"),
		Entry(nil, `--ready {"line":"up","in":"app.log"}`, "ready: {line: up, in: app.log}"),
		Entry(nil, "--sentinel gone:app.lock", "sentinel: {gone: app.lock}"),
		Entry(nil, "--start started/{id}", "workers: {start: 'started/{id}'}"),
		Entry(nil, "--signal sigint --delay 1ms..2ms --grace 3s", "stop: {signal: INT, delay: 1ms..2ms, grace: 3s}"),
		Entry(nil, "--as kubernetes", "stop: {as: kubernetes}"),
		Entry(nil, "--set stop.grace=4s --grace 3s", "stop: {grace: 4s}"),
		Entry(nil, "--sentinel stopping --start started/{id}",
			"sentinel: stopping\nworkers: {start: 'started/{id}'}\nexpect: {starts_after_sentinel: 0}"),
		Entry(nil, "--load http://localhost:81/",
			"load: {http: 'http://localhost:81/'}\nready: {tcp: 81}\nstop: {delay: 50ms..150ms}\nexpect: {dropped_requests: 0}"),
		Entry(nil, "--load http://localhost:81/ --ready up --delay 1ms --set expect.dropped_requests=2",
			"load: {http: 'http://localhost:81/'}\nready: up\nstop: {delay: 1ms}\nexpect: {dropped_requests: 2}"),
		Entry(nil, "--load ws://localhost:82/ --load http://localhost:81/ --lag 1s",
			"load: [{websocket: 'ws://localhost:82/'}, {http: 'http://localhost:81/'}]\nready: {tcp: 82}\n"+
				"stop: {delay: 50ms..150ms, lag: 1s}\nexpect: {dropped_requests: 0, cut_streams: 0}"),
	)

	DescribeTable("tell a client by the URL of --load, which implies its rules", func(url, client, rules string, more ...string) {
		result := racewindow(nil, append(append([]string{"check", "--load", url}, more...), "--", "true")...)
		Expect(result.Stdout).To(And(
			ContainSubstring("# ready: tcp localhost:81\n"), ContainSubstring(client), ContainSubstring("# rules: "+rules+" orphans")))
	},
		Entry(nil, "https://localhost:81/", "http: https://localhost:81/", "dropped_requests"),
		Entry(nil, "wss://localhost:81/", "websocket: wss://localhost:81/", "cut_streams"),
		Entry(nil, "sse:http://127.0.0.1:81/", "sse: http://127.0.0.1:81/", "cut_streams"),
		Entry(nil, "grpc:[::1]:81/a.B/C", "[::1]:81/a.B/C", "dropped_requests cut_streams"),
		Entry(nil, "{http: 'http://localhost:81/', idle: 3}", "idle: 3", "dropped_requests keeps_serving", "--set", "expect.keeps_serving=1s"),
	)

	It("do not take the port of --load for the target's, where there are services", func() {
		files := asuser.Files{"racewindow.yaml": "target: {command: 'true'}\nservices: [{command: db, ready: {tcp: 81}}]"}
		Expect(checked(files, "--load", "http://localhost:81/").Ready).To(BeNil())
	})

	It("go before a file's keys, and so does a command after --", func() {
		files := asuser.Files{"s.yaml": "target: {command: 'false'}\nready: up\nstop: {grace: 1s}"}
		Expect(checked(files, "s.yaml", "--grace", "2s", "--", "true")).To(sameAs("ready: up\nstop: {grace: 2s}"))
	})

	It("leave a command's own arguments as they are", func() {
		command := scenarios.Command{"echo", "--grace", "a b", "$HOME", `"`}
		Expect(checked(nil, append([]string{"--"}, command...)...).Target.Command).To(Equal(command))
	})
})

var _ = Describe("check", func() {
	It("launches nothing, and prints a scenario that means the same", func() {
		p := asuser.New(asuser.Files{"s.yaml": "target: {command: sleep 600}\nstop: {as: kubernetes}"})
		result := p.Call(cli.Main, "check", "s.yaml", "--set", "target.build=touch "+p.Tmp+"/built")
		Expect(result.Stdout).To(And(ContainSubstring("grace: 30s"), ContainSubstring("pid1: true"), ContainSubstring("trials: 100")))
		Expect(asuser.Must(scenarios.Parse("", []byte(result.Stdout))).Stop.Signal).To(Equal(probes.Signal("TERM")))
		Expect(p.Tmp + "/built").NotTo(BeAnExistingFile())
	})

	It("prints one for each stopper, and for each YAML file of a folder that is not hidden", func() {
		const scenario = "target: {command: 'true'}"
		files := asuser.Files{"all/a.yaml": scenario, "all/b.yml": scenario, "all/.c.yaml": "?", "all/notes.txt": "?", "all/deep/d.yaml": "?"}
		result := racewindow(files, "check", "all", "--as", "docker,systemd")
		Expect(result.Status).To(BeZero(), result.Stderr)
		Expect(strings.Split(result.Stdout, "---\n")).To(HaveExactElements(
			MatchRegexp(`(?s)^# all/a.yaml\n.*as: \[docker]`), MatchRegexp(`(?s)^# all/a.yaml\n.*as: \[systemd]`),
			MatchRegexp(`(?s)^# all/b.yml\n.*as: \[docker]`), MatchRegexp(`(?s)^# all/b.yml\n.*as: \[systemd]`)))
	})

	It("tells the order of a Compose file, and what of it is not honoured", func() {
		result := racewindow(asuser.Files{"compose.yaml": `services:
  app: {image: app, depends_on: [db], stop_signal: SIGINT, cpus: 1}
  db: {image: db, stop_grace_period: 3s}`}, "check", "compose.yaml")
		Expect(result.Stdout).To(And(
			ContainSubstring("#   app: INT, KILL after 10s\n"),
			ContainSubstring("#   db: TERM, KILL after 3s; waits for app\n"),
			ContainSubstring("# not covered: compose.yaml:2: cpus of app")))
	})

	It("tells of a program that is asked by a file or a command", func() {
		result := racewindow(asuser.Files{
			"compose.yaml": "services: {app: {image: app}, db: {image: db}}",
			"s.yaml":       "{from: compose.yaml, programs: {app: {stop: {file: /tmp/stop}}, db: {stop: {command: db-ctl stop}}}}",
		}, "check", "s.yaml")
		Expect(result.Stdout).To(And(
			ContainSubstring("#   app: the file /tmp/stop, KILL after 10s\n"),
			ContainSubstring("#   db: `db-ctl stop`, KILL after 10s\n")), result.Stderr)
	})

	DescribeTable("refuses what this machine lacks", func(target string, causes ...string) {
		Expect(racewindow(asuser.Files{"s.yaml": "target: " + target}, "check", "s.yaml")).To(refusal(causes...))
	},
		Entry("a command", "{command: none-such}", "s.yaml:1", "not found"),
		Entry("a folder", "{command: 'true', dir: nowhere}", "target.dir", "nowhere"),
		Entry("a Dockerfile", "{dockerfile: Dockerfile}", "target.dockerfile"),
		Entry("a mount", "{command: 'true', mounts: [nowhere]}", "target.mounts.0"),
		Entry("a variable", "{command: 'true', env: {A: '${NOT_SET}'}}", "NOT_SET is not set"),
	)

	It("lets a build supply the command", func() {
		Expect(checked(nil, "--set", "target.build=make", "--", "./app").Target.Command).To(ConsistOf("./app"))
	})
})

var _ = Describe("schema", func() {
	It("prints a JSON Schema with the keys of a scenario", func() {
		var schema struct{ Properties map[string]json.RawMessage }
		Expect(json.Unmarshal([]byte(racewindow(nil, "schema").Stdout), &schema)).To(Succeed())
		Expect(schema.Properties).To(And(HaveKey("target"), HaveKey("expect")))
	})
})
