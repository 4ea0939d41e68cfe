package compose_test

import (
	"context"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios/internal/compose"
	"github.com/racewindow/racewindow/scenarios/topology"
)

var _ = Describe("a service", func() {
	It("becomes a program", func() {
		s := read(web(
			"entrypoint: [/init]", `command: serve --name "a b"`, "environment: {B: 2, A: one, RW_ABSENT: }",
			"working_dir: /srv", "user: app:app", "group_add: [audio, 44]", "tty: true", "init: true",
			"hostname: front", "container_name: web-1", "networks: {default: {aliases: [www, front]}}",
			`extra_hosts: ["six=[::1]", "four:10.0.0.4"]`, "expose: [9]",
			`ports: ["8080:80", "[::1]:8080:80", "81", "9000-9010:82"]`,
			"healthcheck: {test: curl localhost, interval: 2s, timeout: 1s, retries: 5, start_period: 4s}",
			"post_start: [{command: warm up, user: root, working_dir: /tmp, environment: [X=1]}]",
			"pre_stop: [{command: [drain]}]", "stop_signal: SIGQUIT", "stop_grace_period: 1m30s", "restart: always",
		))
		Expect(s.Origin).To(Equal(topology.Compose))
		Expect(s.Gaps).To(BeEmpty())
		Expect(s.Programs).To(Equal([]topology.Program{{
			Name: "web", Place: topology.Place{File: "compose.yaml", Line: 2}, Image: "web",
			Entrypoint: []string{"/init"}, Command: []string{"serve", "--name", "a b"}, Env: []string{"A=one", "B=2"},
			Cwd: "/srv", User: "app:app", Groups: []string{"audio", "44"}, TTY: true, Init: true,
			Hostname: "front", Aliases: []string{"front", "web-1", "www"},
			Hosts:  []topology.Host{{Name: "four", Address: "10.0.0.4"}, {Name: "six", Address: "::1"}},
			Ports:  []wire.PortMapping{{Number: 80, Published: 8080}, {Number: 81}, {Number: 82}},
			Probes: []wire.Handler{{Command: []string{"/bin/sh", "-c", "curl localhost"}}}, ReadyWithin: 19 * time.Second,
			PostStart: []wire.Handler{{Command: []string{"warm", "up"}, User: "root", Cwd: "/tmp", Env: []string{"X=1"}}},
			PreStop:   []wire.Handler{{Command: []string{"drain"}}},
			Signal:    "QUIT", Grace: new(90 * time.Second), Restarts: true,
		}}))
	})

	DescribeTable("tells an empty command from none", func(value string, expected []string) {
		p := read(web("entrypoint: "+value, "command: "+value)).Programs[0]
		Expect(p.Entrypoint).To(Equal(expected))
		Expect(p.Command).To(Equal(expected))
	},
		Entry("null", "null", []string(nil)),
		Entry("an empty list", "[]", []string{}),
		Entry("an empty text", `""`, []string{}),
	)

	It(`takes an entrypoint of [""] for none, and then needs a command`, func() {
		Expect(read(web(`entrypoint: [""]`, "command: serve")).Programs[0].Entrypoint).To(Equal([]string{}))
		Expect(refusal(web(`entrypoint: [""]`))).To(ContainSubstring("drops its image's ENTRYPOINT and CMD"))
	})

	It("has its grace cut to whole seconds, and says so", func() {
		s := read(web("stop_grace_period: 1900ms"))
		Expect(s.Programs[0].Grace).To(HaveValue(Equal(time.Second)))
		Expect(gapsOf(s)).To(ConsistOf(ContainSubstring("is cut from 1.9s to 1s")))
	})

	DescribeTable("has the probes of its health check", func(check string, probes []wire.Handler, within time.Duration) {
		p := read(web("healthcheck: " + check)).Programs[0]
		Expect(p.Probes).To(Equal(probes))
		Expect(p.ReadyWithin).To(Equal(within))
	},
		Entry("CMD", "{test: [CMD, ping, -q]}", []wire.Handler{{Command: []string{"ping", "-q"}}}, 3*time.Minute),
		Entry("only times", "{retries: 1}", []wire.Handler(nil), time.Minute),
		Entry("endless retries", "{retries: 2000000000}", []wire.Handler(nil), 365*24*time.Hour),
		Entry("NONE", "{test: [NONE]}", []wire.Handler{}, time.Duration(0)),
		Entry("disabled", "{disable: true}", []wire.Handler{}, time.Duration(0)),
	)

	DescribeTable("restarts, or may finish", func(attribute string, restarts, mayFinish bool) {
		Expect(read(web(attribute)).Programs[0]).To(And(HaveField("Restarts", restarts), HaveField("MayFinish", mayFinish)))
	},
		Entry(nil, "restart: no", false, true),
		Entry(nil, "restart: on-failure:3", true, true),
		Entry(nil, "restart: unless-stopped", true, false),
		Entry(nil, "deploy: {restart_policy: {condition: any}}", true, false),
		Entry(nil, "healthcheck: {test: ok}", false, false),
		Entry(nil, "healthcheck: {disable: true}", false, true),
	)

	It("is built, and so is another that names its image", func() {
		write("app/prod.Dockerfile", "FROM scratch")
		s := read(`
services:
  worker: {image: app}
  app:
    image: app
    build: {context: app, dockerfile: prod.Dockerfile, target: run, args: [V=1, RW_ABSENT]}
  inline:
    build: {dockerfile_inline: FROM scratch}
`)
		built := &topology.Build{
			Context: filepath.Join(dir, "app"), Dockerfile: filepath.Join(dir, "app/prod.Dockerfile"),
			Target: "run", Args: map[string]string{"V": "1"},
		}
		Expect(s.Programs[:2]).To(HaveEach(And(HaveField("Image", ""), HaveField("Build", built))))
		Expect(s.Programs[2].Build).To(Equal(&topology.Build{Context: dir, Inline: "FROM scratch"}))
	})

	It("needs what it depends on, links to or shares with", func() {
		s := read(`
services:
  web:
    image: web
    links: ["db:store"]
    network_mode: service:proxy
    depends_on:
      migrate: {condition: service_completed_successfully}
      debug: {condition: service_started, required: false}
      absent: {condition: service_started, required: false}
  proxy: {image: proxy, network_mode: "service:db"}
  migrate: {image: migrate}
  db: {image: db}
  debug: {image: debug, profiles: [debug]}
`)
		Expect(namesOf(s)).To(Equal([]string{"web", "proxy", "migrate", "db"}))
		Expect(s.Programs[0].Needs).To(Equal([]string{"proxy", "migrate", "db"}))
		Expect(s.Programs[0].NetworkOf).To(Equal("db"))
		Expect(s.Programs[2].Finishes).To(BeTrue())
		Expect(s.Programs[3]).To(And(HaveField("Finishes", false), HaveField("Aliases", []string{"store"})))
	})
})

var _ = Describe("a project", func() {
	It("is merged from includes, extends, anchors and the override, each with its places", func() {
		write("lib/base.yaml", "services:\n  base:\n    image: base\n    cap_add: [NET_ADMIN]\n")
		write("db/compose.yaml", "services:\n  db:\n    image: db:$RW_TAG\n    volumes: [.:/here]\n")
		write("db/.env", "RW_TAG=16")
		write("compose.override.yaml", "services:\n  added: {image: added}\n  zed:\n    user: late\n    cpuset: \"0\"\n")
		s := read(`
x-common: &common
  cpu_shares: 2
services:
  zed:
    <<: *common
    extends: {file: lib/base.yaml, service: base}
include: [db/compose.yaml]
`)
		Expect(s.Programs).To(HaveExactElements(
			And(HaveField("Place.String()", "compose.yaml:4"), HaveField("Image", "base"), HaveField("User", "late")),
			And(HaveField("Place.String()", "db/compose.yaml:2"), HaveField("Image", "db:16"),
				HaveField("Mounts", []wire.VolumeMount{{Path: "/here", Host: filepath.Join(dir, "db")}})),
			HaveField("Place.String()", "compose.override.yaml:2"),
		))
		Expect(gapsOf(s)).To(Equal([]string{
			"compose.override.yaml:5: cpuset of zed is not applied",
			"compose.yaml:2: cpu_shares of zed is not applied",
			"lib/base.yaml:4: cap_add of zed is not granted",
		}))
	})

	It("has no override if its file has a name of its own", func(ctx context.Context) {
		write("compose.override.yaml", web("user: late"))
		s, err := compose.Read(ctx, write("ci.yaml", web()), nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(s.Programs[0].User).To(BeEmpty())
	})

	It("enables the profiles of the caller and of COMPOSE_PROFILES", func() {
		GinkgoT().Setenv("COMPOSE_PROFILES", "x, a")
		s := read(`
services:
  one: {image: i, profiles: [a]}
  two: {image: i, profiles: [b]}
  three: {image: i, profiles: [c]}
`, "b")
		Expect(namesOf(s)).To(Equal([]string{"one", "two"}))
		Expect(gapsOf(s)).To(ConsistOf("compose.yaml:4: the profile c of three is not enabled, so nothing that has it runs"))
	})
})
