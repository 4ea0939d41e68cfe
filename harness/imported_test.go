package harness_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/probes"
)

// shopImage has a user, a folder with a file in it, and /part, which takes its own name.
const shopImage = busyboxImage + `COPY part /part
RUN mkdir -p /etc /data /run /var && ln -s /run /var/run && echo seed >/data/seed && echo u:x:1000:1000::/: >/etc/passwd && chown 1000 /data
`

func withImage(files asuser.Files) (p *asuser.Project, image string) {
	asuser.Need("docker", "busybox")
	p = asuser.New(asuser.Files{"part": part})
	image = buildImage(p, shopImage)
	for name, text := range files {
		p.Write(asuser.Files{name: strings.ReplaceAll(text, "IMAGE", image)})
	}
	return p, image
}

func linesOf(t *probes.Trial, program string) (lines []string) {
	for _, line := range t.Life(program, 0).Output {
		lines = append(lines, line.Text)
	}
	return lines
}

var _ = Describe("A Compose file", Label("docker"), long, func() {
	It("runs as it is written, and gains nothing of the host", asuser.Raced, func() {
		p, _ := withImage(asuser.Files{
			".env":        "GREETING=hello\nDB_PASSWORD=hunter22\n",
			"conf/a":      "the host's\n",
			"built/stage": "FROM IMAGE AS wanted\nARG WORD\nRUN echo $WORD >/word\nSTOPSIGNAL USR1\nFROM IMAGE\n",
			"compose.yaml": `services:
  migrate: {image: IMAGE, user: u, command: sh -c 'id -u >/data/by', volumes: [data:/data]}
  db:
    image: IMAGE
    command: sh -c 'echo $GREETING $DB_PASSWORD; cat /d/* /conf/a; echo ours >/conf/a; httpd -p 80 -h /d; exec /part touch /var/run/gone'
    volumes: [data:/d, ./conf:/conf, /var/run/docker.sock:/docker.sock]
    healthcheck: {test: wget -q -O- localhost/seed}
    ports: ["8080:80"]
    depends_on: {migrate: {condition: service_completed_successfully}}
    pre_stop: [{command: "sh -c 'echo hook >/proc/1/fd/1'"}]
  app:
    build: {context: built, dockerfile: stage, target: wanted, args: {WORD: built}}
    init: true
    privileged: true
    command: sh -c 'trap "killall sleep; wait; exit 3" USR1; echo $$$$; cat /word /conf/a; ls /docker.sock; mount -t tmpfs x /tmp; nslookup -type=a db | grep -c 10.89; sleep 600 & until pidof sleep; do :; done >/up.new; mv /up.new /up; wait'
    healthcheck: {test: [CMD, test, -e, /up]}
    volumes: [./conf:/conf:ro]
    depends_on: [db]
volumes: {data: {}}
`})
		result := p.Run("run", "compose.yaml", "-n", "1", "--delay", "0s",
			"--set", "load={command: [sh, -c, 'busybox wget -q -O got localhost:8080/seed; touch conf/asked; exec sleep 600']}",
			"--set", "programs.app.stop.pre_stop=until [ -e /conf/asked ]; do sleep 0.01; done",
			"--set", "events={gone: {file: /var/run/gone, of: db}}", "--set", "expect.order=[app.exit, db.pre_stop, gone]",
			"--set", "expect.exit=[3, 143]", "--set", "expect.check=grep -q 1000 /dev/programs/db/d/by && grep -q seed got")
		Expect(result.Summary()).To(And(Hold(), HaveField("Runtime", "docker")))
		trial := result.Trials()[0]
		Expect(linesOf(trial, "db")).To(Equal([]string{"hello ${DB_PASSWORD}", "1000", "seed", "the host's", "up", "hook"}))
		Expect(linesOf(trial, "app")).To(ContainElements("2", "built", "ours", "1", ContainSubstring("No such file"), ContainSubstring("ermission denied")))
		Expect(trial.Life("app", 0).Exit).To(Equal(&probes.Status{Code: 3}))
		Expect(os.ReadFile(p.Path("conf/a"))).To(BeEquivalentTo("the host's\n"))
		Expect(result.Stdout).To(And(ContainSubstring("compose.yaml:14: privileged of app is not granted"), ContainSubstring("docker.sock")))
		Expect(asuser.Sh(result.Dir(), `grep -rl hunter22 . || true`)).To(BeEmpty())
	})

	It("has the home, the tmpfs and the shared memory that Docker gives", func() {
		p, _ := withImage(asuser.Files{"compose.yaml": `services:
  app:
    image: IMAGE
    user: "7"
    tmpfs: [/run, /new, "/var:uid=7,mode=700"]
    command: sh -c 'echo $$HOME; stat -c %a:%u /run /new /var; head -c 70000000 /dev/zero >/dev/shm/a 2>&- || echo full; exec /part true'
`, "pod.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {securityContext: {runAsNonRoot: true}, containers: [{name: a, image: IMAGE, command: [/part]}]}}"})
		result := p.Run("run", "compose.yaml", "-n", "1", "--set", "programs.app.ready.line=up")
		Expect(linesOf(result.Trials()[0], "app")).To(Equal([]string{"/", "755:0", "1777:0", "700:7", "full", "up"}))
		Expect(p.Run("run", "pod.yaml")).To(refusal("has runAsNonRoot", "the kubelet would not start it"))
	})

	It("stops in the order, and with the signals and statuses, of the real docker-compose", Label("slow"), func() {
		asuser.Need("docker-compose")
		const tell = `#!/bin/sh
for signal in TERM INT USR1; do trap "echo $1 $signal >>/log/stops; sleep 0.1; echo $1 done >>/log/stops; exit $2" $signal; done
echo >/log/$1; sleep 600 & wait
`
		p, _ := withImage(asuser.Files{"tell": tell, "log/stops": "", "compose.yaml": `x-all: &all {image: IMAGE, volumes: [./tell:/tell, ./log:/log]}
services:
  web: {<<: *all, command: /tell web 0, stop_signal: SIGINT, links: [deaf]}
  deaf: {<<: *all, command: sleep 600, stop_grace_period: 1s, depends_on: [wrapped]}
  wrapped: {<<: *all, command: /tell wrapped 4, init: true, depends_on: [db]}
  db: {<<: *all, command: /tell db 7, stop_signal: SIGUSR1}
`})
		result := p.Run("run", "compose.yaml", "-n", "1", "--set", "expect.check=cat log/stops >&2")
		trial := result.Trials()[0]
		var statuses []string
		for _, name := range []string{"web", "deaf", "wrapped", "db"} {
			exit := trial.Life(name, 0).Exit
			statuses = append(statuses, fmt.Sprint(max(exit.Code, min(exit.Signal.Number(), 1)*(128+exit.Signal.Number()))))
		}

		real := asuser.Sh(p.Dir, `export COMPOSE_PROJECT_NAME=$1
trap 'docker-compose down >/dev/null 2>&1' EXIT
docker-compose up -d >/dev/null 2>&1
until [ -e log/web -a -e log/wrapped -a -e log/db ]; do sleep 0.05; done
docker-compose stop >/dev/null 2>&1
for name in web deaf wrapped db; do docker inspect -f '{{.State.ExitCode}}' $(docker ps -aq -f label=com.docker.compose.project=$1 -f label=com.docker.compose.service=$name); done`,
			"racewindow"+strings.ToLower(rand.Text()))
		Expect(statuses).To(And(Equal(strings.Fields(real)), Equal([]string{"0", "137", "4", "7"})))
		Expect(trial.Check.Stderr + "\n").To(And(
			BeEquivalentTo(asuser.Must(os.ReadFile(p.Path("log/stops")))),
			Equal("web INT\nweb done\nwrapped TERM\nwrapped done\ndb USR1\ndb done\n")))
	})

	It("has some services replaced in the sequence of the real docker-compose up -d", Label("slow"), func() {
		asuser.Need("docker-compose")
		const tell = `#!/bin/sh
trap "echo $1 TERM >>/log/steps; sleep 0.1; echo $1 done >>/log/steps; exit" TERM
echo $1 up >>/log/steps; : >/up; sleep 600 & wait
`
		p, _ := withImage(asuser.Files{"tell": tell, "log/steps": "", "compose.yaml": `x-all: &all
  {image: IMAGE, volumes: [./tell:/tell, ./log:/log], healthcheck: {test: test -e /up, interval: 100ms}}
services:
  web: {<<: *all, command: /tell web, environment: [V], depends_on: {worker: {condition: service_healthy}}}
  worker: {<<: *all, command: /tell worker, environment: [V], depends_on: {db: {condition: service_healthy}}}
  db: {<<: *all, command: /tell db}
`})
		trial := p.Run("run", "compose.yaml", "-n", "1", "--rollout", "web,worker", "--set", "expect.check={command: cat /log/steps >&2, in: db}").Trials()[0]
		real := asuser.Sh(p.Dir, `export COMPOSE_PROJECT_NAME=$1
trap 'docker-compose down >/dev/null 2>&1' EXIT
for version in 1 2; do
  V=$version docker-compose up -d >/dev/null 2>&1
  until [ $(grep -c 'web up' log/steps) = $version ]; do sleep 0.05; done
done
cat log/steps`, "racewindow"+strings.ToLower(rand.Text()))
		Expect(trial.Check.Stderr).To(And(Equal(strings.TrimSpace(real)),
			Equal("db up\nworker up\nweb up\nworker TERM\nworker done\nworker up\nweb TERM\nweb done\nweb up")))
	})

	It("is refused with its line for an image that is not there", func() {
		asuser.Need("docker")
		p := asuser.New(asuser.Files{"compose.yaml": "services:\n  db:\n    image: 127.0.0.1:1/none\n"})
		Expect(p.Run("run", "compose.yaml")).To(refusal("compose.yaml:2: db: the engine has no image 127.0.0.1:1/none"))
	})

	It("leaves no container and no volume when racewindow is killed", func() {
		p, image := withImage(asuser.Files{"compose.yaml": "services: {a: {image: IMAGE, command: /part true}, b: {build: ., command: /part true}}"})
		p.Write(asuser.Files{"Dockerfile": "FROM " + image + "\nVOLUME /own\n"})
		command := p.Command("run", "compose.yaml", "-n", "100000", "--out", "out")
		session := asuser.Start(command)
		trials := p.Path("out/trials.jsonl")
		Eventually(trials).Should(BeARegularFile())
		ours := func() []string {
			return strings.Fields(asuser.Sh("/", `docker ps -a --format '{{.ID}} {{.Label "org.racewindow.owner"}}' | awk -v pid=/$1 '$2 ~ pid"$" {print $1}'`,
				fmt.Sprint(command.Process.Pid)))
		}
		containers := ours()
		Expect(containers).To(HaveLen(3))
		volumes := strings.Fields(asuser.Sh("/", `docker inspect -f '{{range .Mounts}}{{.Name}} {{end}}' "$@"`, containers...))
		Expect(volumes).To(HaveLen(1))
		session.Kill()
		Eventually(ours).Should(BeEmpty())
		Eventually(func() string { return asuser.Sh("/", `docker volume ls -q`) }).ShouldNot(ContainSubstring(volumes[0]))
	})
})

var _ = Describe("A pod", Label("docker"), long, func() {
	It("runs from among other documents, with its init containers, its files and all three hooks", func() {
		p, _ := withImage(asuser.Files{"chart.yaml": `# Source: shop/templates/service.yaml
{apiVersion: v1, kind: Service, metadata: {name: shop}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: words}, data: {greeting: hello}}
---
{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {key: hunter22}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  template:
    spec:
      securityContext: {runAsUser: 1000, fsGroup: 7}
      volumes: [{name: work, emptyDir: {}}, {name: words, configMap: {name: words}}, {name: keys, secret: {secretName: keys, defaultMode: 0400}}]
      initContainers:
        - {name: init, image: IMAGE, command: [sh, -c, 'cat /words/greeting >/work/page'], volumeMounts: &mounts [{name: work, mountPath: /work}, {name: words, mountPath: /words}, {name: keys, mountPath: /keys}]}
        - name: proxy
          image: IMAGE
          restartPolicy: Always
          command: [sh, -c, 'httpd -f -vv -p 80 -h /work & exec /part true']
          volumeMounts: *mounts
          startupProbe: {tcpSocket: {port: 80}}
          lifecycle: {preStop: {httpGet: {port: 80, path: "/page?drain"}}}
      containers:
        - name: app
          image: IMAGE
          command: [sh, -c, 'wget -q -O- localhost/page; echo; cat /keys/key; echo; exec /part true']
          volumeMounts: *mounts
          lifecycle: {preStop: {exec: {command: [sh, -c, 'echo hook >/proc/1/fd/1']}}}
        - {name: slow, image: IMAGE, command: [/part, "true"], lifecycle: {preStop: {sleep: {seconds: 1}}}}
`})
		result := p.Run("run", "chart.yaml", "-n", "1", "--set", "programs={app: {ready: {line: up}}, slow: {ready: {line: up}}}", "--set", "stop.skew=0")
		Expect(result.Summary()).To(Hold())
		trial := result.Trials()[0]
		Expect(linesOf(trial, "app")).To(Equal([]string{"hello", "${KEYS_KEY}", "up", "hook"}))
		Expect(trial.Programs).To(HaveEach(HaveField("Lives", ConsistOf(HaveField("HookFault", "")))))
		stop := stopOf(trial)
		Expect(stop).To(ContainElements("app.pre_stop", "slow.pre_stop", "proxy.pre_stop"))
		Expect(stop[len(stop)-2:]).To(Equal([]string{"proxy.signal", "proxy.exit"}))
		Expect(at(trial, "slow.signal") - at(trial, "slow.pre_stop")).To(BeNumerically(">=", 1e9))
		Expect(slices.IndexFunc(trial.Uses, func(u probes.Use) bool { return u.From == "app" && u.To == "proxy" })).To(BeNumerically(">=", 0))
	})
})

var _ = Describe("The shop", long, func() {
	DescribeTable("is broken before its fix, and holds after", func(kind, fix string) {
		asuser.Need("nginx", "redis-server")
		result := asuser.New(nil).Run("demo", kind, "--runtime", "local", "-n", "3")
		summary := result.Summary()
		Expect(summary.Before.Findings).To(ContainElement(HaveField("Fix.Lines", ContainElement(ContainSubstring(fix)))))
		Expect(summary.After).To(And(Hold(), HaveField("Uses", HaveLen(2))))
	}, Entry(nil, "compose", "depends_on"), Entry(nil, "pod", "restartPolicy: Always"))

	It("is compared with the file that a commit has, and with the working tree's .env", func() {
		asuser.Need("git")
		const file = "services:\n  a: {image: a, command: [sh, /part, 'true'], volumes: [../part:/part], stop_signal: $SIGNAL}\n" +
			"  b: {image: b, command: [sh, /part, 'true'], volumes: [../part:/part]%s}\n"
		p := asuser.New(asuser.Files{"part": part, "deploy/compose.yaml": fmt.Sprintf(file, "")})
		p.AsRoot = true
		asuser.Sh(p.Dir, `git init -q -b main; git add .; git -c user.name=t -c user.email=t@localhost commit -qm first`)
		p.Write(asuser.Files{"deploy/compose.yaml": fmt.Sprintf(file, ", depends_on: [a]"), "deploy/.env": "SIGNAL=TERM"})
		p.Env = []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*"}
		summary := p.Run("compare", filepath.Join("deploy", "compose.yaml"), "--before", "main", "--runtime", "local", "-n", "1",
			"--set", "programs={a: {host: true, ready: {line: up}}, b: {host: true, ready: {line: up}}}").Summary()
		Expect(summary.Before.Programs[0].After).To(BeEmpty())
		Expect(summary.After.Programs[0].After).To(ConsistOf("b"))
		Expect(summary.Warnings).To(ContainElement(HavePrefix(".env is not in main")))
	})
})

var _ = Describe("An image with no shell", Label("docker"), long, func() {
	It("has services, a load and a check on other files", func() {
		p, withShell := withImage(nil)
		bare := buildImage(p, "FROM scratch\nCOPY busybox /httpd\nCOPY part /www/page\n")
		p.Write(asuser.Files{"s.yaml": fmt.Sprintf(`
target: {image: %s, command: /httpd -f -p 8000 -h /www, dir: .}
services: [{command: [sh, -c, 'cat /tmp/built >by-service; echo up; exec sleep 600'], build: echo built >/tmp/built, ready: {line: up}, host: true}]
ready: {tcp: 8000}
load: {command: [sh, -c, 'cat /data/seed >by-load'], image: %s}
expect: {check: {command: 'python3 -V && cat by-service by-load /dev/programs/target/www/page >&2', host: true}}
`, bare, withShell)})
		result := p.Run("run", "s.yaml", "-n", "1")
		Expect(result.Summary()).To(Hold())
		Expect(result.Trials()[0].Check.Stderr).To(HavePrefix("built\nseed\n#!/bin/sh"))
		Expect(p.Run("run", "s.yaml", "--set", "expect.check=true")).To(refusal("expect.check", "give it host: true"))
	})
})
