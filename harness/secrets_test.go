package harness_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
)

// planter puts a new secret in the place of each <NAME>, by the suite's seed.
type planter struct {
	random *rand.Rand
	values map[string]string
}

func newPlanter() *planter {
	return &planter{rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0)), map[string]string{}}
}

func (p *planter) in(text string) string {
	return regexp.MustCompile(`<\w+>`).ReplaceAllStringFunc(text, func(name string) string {
		const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		if p.values[name] == "" {
			for range 5 + p.random.IntN(15) {
				p.values[name] += string(letters[p.random.IntN(len(letters))]) + fmt.Sprint(p.random.IntN(10))
			}
		}
		return p.values[name]
	})
}

func (p *planter) files(files asuser.Files) asuser.Files {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		files[name] = p.in(files[name])
	}
	return files
}

func (p *planter) words(words ...string) []string {
	for i, word := range words {
		words[i] = p.in(word)
	}
	return words
}

// expectNoneIn looks for the beginning and the end of each value, as they are and in base64.
func (p *planter) expectNoneIn(outputs map[string]string) {
	GinkgoHelper()
	for name, value := range p.values {
		traces := []string{value[:8], value[len(value)-8:]}
		for skipped := range 3 {
			traces = append(traces, base64.StdEncoding.EncodeToString([]byte(value[skipped:skipped+6])))
		}
		for where, text := range outputs {
			for _, trace := range traces {
				at := strings.Index(text, trace)
				Expect(at).To(Equal(-1), "%s is in %s: %.200s", name, where, text[max(0, at-80):])
			}
		}
	}
}

// outputsOf returns all that a run printed and stored, each report of it, and what its pages have packed.
func outputsOf(p *asuser.Project, result asuser.Result) map[string]string {
	GinkgoHelper()
	outputs := map[string]string{"the terminal": result.Stdout + result.Stderr}
	Expect(filepath.WalkDir(result.Dir(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			outputs[path] = string(asuser.Must(os.ReadFile(path)))
		}
		return err
	})).To(Succeed())
	for _, format := range []string{"text", "verbose", "json", "markdown", "html", "junit", "csv", "bench"} {
		outputs[format] = p.Run("report", result.Dir(), "--format", format).Stdout
	}
	packed := regexp.MustCompile(`data-pack="([^"]+)"`).FindStringSubmatch(outputs["html"])
	Expect(packed).NotTo(BeNil())
	zipped := asuser.Must(base64.RawURLEncoding.DecodeString(packed[1]))
	outputs["the page's data"] = string(asuser.Must(io.ReadAll(asuser.Must(gzip.NewReader(bytes.NewReader(zipped))))))
	return outputs
}

// blab prints all that it was given, each value by itself and in base64, and fails in its stop.
const blab = `trap 'exit 1' TERM
values() { printf '%s\n' "$@"; env | grep -v '^\(PATH\|HOME\|PWD\|HOSTNAME\)=' | cut -d= -f2-; cat $FILES | sed 's/^[A-Za-z_]*[=:] *//'; }
values "$@" | paste -d ' ' - - - -
values "$@" | while read -r value; do echo "$value" | base64 -w0; echo; done | paste -d ' ' - - - -
values "$@" | base64
echo up
sleep 60 & wait
`

var _ = Describe("A secret", func() {
	It("of a scenario or a flag is in no output", func() {
		planted := newPlanter()
		p := asuser.New(planted.files(asuser.Files{
			"blab.sh":     blab,
			".env":        "UPSTREAM=<dotenv>\n",
			"config.yaml": "password: <config>\n",
			"server.py": `import http.server as h
class Echo(h.BaseHTTPRequestHandler):
    def do_POST(self):
        print(self.path, *self.headers.values(), self.rfile.read(int(self.headers["Content-Length"])), flush=True)
        self.send_response(200); self.send_header("Content-Length", "0"); self.end_headers()
h.HTTPServer(("", 8080), Echo).serve_forever()`,
			"s.yaml": `secrets: [RW_LISTED]
target:
  command: [sh, -c, 'python3 server.py & exec sh blab.sh "$@"', sh, '--password=<joined>', --api-key, <apart>, '${RW_LISTED}']
  env: {FILES: .env config.yaml, DB_PASSWORD: <env>, URL: 'pg://u:<url>@db/x', OWN: '${RW_OWN}', FORM: ghp_<a><b>}
  setup: PGPASSWORD=<setup> true
services: [{command: [sleep, "60"], env: {SECRET: <service>}}]
ready: {tcp: 8080}
stop: {pre_stop: 'echo token=<hook>'}
expect: {check: 'echo mysql -p<check> >&2; false'}
`,
		}))
		p.Env = planted.words("RW_LISTED=<listed>", "RW_OWN=<own>")
		flags := planted.words("--load", "http://u:<login>@127.0.0.1:8080/x?access_token=<query>",
			"--set", "load.headers={Proxy-Authorization: Bearer <bearer>, Cookie: sid=<cookie>}", "--set", `load.body='{"password": "<body>"}'`)
		result := run(p, "local", 1, flags...)
		Expect(result.Summary()).To(And(Violate("exit"), Violate("check")))
		Expect(result.Outputs()[0]).To(And(ContainSubstring("${RW_LISTED}"), ContainSubstring("${UPSTREAM}"), ContainSubstring("${COOKIE}"),
			MatchRegexp(`Basic \S*\$\{LOAD_PASSWORD`)))
		outputs := outputsOf(p, result)
		outputs["check"] = p.Run(append([]string{"check", "s.yaml"}, flags...)...).Stdout
		Expect(outputs["check"]).To(ContainSubstring("${DB_PASSWORD}"))
		outputs["a refusal"] = run(p, "local", 1, append(flags, "--set", "target.build=env; cat s.yaml; false")...).Stderr
		Expect(outputs["a refusal"]).To(ContainSubstring("the build failed"))
		outputs["an error"] = run(p, "local", 1, append(flags, "--set", "target.mounts=/none/${RW_LISTED}")...).Stderr
		Expect(outputs["an error"]).To(ContainSubstring("/none/${RW_LISTED}"))
		again := p.Run("report", result.Dir(), "--scenario", "s.yaml")
		Expect(again.Status).To(Equal(1), again.Stderr)
		outputs["judged again"] = again.Stdout + again.Stderr
		planted.expectNoneIn(outputs)
	})

	DescribeTable("of several programs is in no output", func(files asuser.Files) {
		planted := newPlanter()
		files["blab.sh"] = blab
		files["s.yaml"] = "from: app.yaml\nprograms: {app: {host: true, dir: ., ready: {line: ^up}}}\n"
		p := asuser.New(planted.files(files))
		p.Env = planted.words("RW_CALLER=<caller>")
		result := run(p, "local", 1)
		Expect(result.Summary()).To(Violate("exit"))
		Expect(result.Outputs()[0]).To(And(ContainSubstring("${DB_PASSWORD}"), Not(ContainSubstring("No such file"))))
		planted.expectNoneIn(outputsOf(p, result))
	},
		Entry("from Compose", asuser.Files{
			".env": "RW_NEUTRAL=<dotenv>\n", "deep/app.vars": "OTHER=<envfile>\n",
			"deep/pw": "<file>\n", "deep/cert": "<line1>\n<line2>\n", "deep/app.conf": "password = <bound>\n",
			"app.yaml": `services:
  app:
    image: 127.0.0.1:1/none
    command: [sh, blab.sh, --token=<flag>, $RW_NEUTRAL, $RW_CALLER]
    env_file: deep/app.vars
    environment: {FILES: /run/secrets/pw /opt/cert /conf /opt/app.conf, DB_PASSWORD: <env>, URL: 'pg://u:<url>@db/x'}
    secrets: [pw, {source: cert, target: /opt/cert}]
    configs: [conf]
    volumes: ['./deep/app.conf:/opt/app.conf']
    pre_stop: [{command: [sh, -c, 'echo $$API_KEY; exit 1'], environment: {API_KEY: <hook>}}]
secrets: {pw: {file: deep/pw}, cert: {file: deep/cert}}
configs: {conf: {content: "secret: <config>\n"}}
`}),
		Entry("from a manifest", asuser.Files{"app.yaml": `apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  volumes: [{name: conf, configMap: {name: conf}}]
  containers:
    - name: app
      image: 127.0.0.1:1/none
      command: [sh, blab.sh, --password, <flag>]
      env: [{name: DB_PASSWORD, value: <env>}, {name: FILES, value: /conf/app.yaml}]
      envFrom: [{configMapRef: {name: vars}}, {secretRef: {name: keys}}]
      volumeMounts: [{name: conf, mountPath: /conf}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: vars}, data: {API_TOKEN: <map>, URL: 'pg://u:<url>@db/x'}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: conf}, data: {app.yaml: "password: <mounted>\n"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {NEUTRAL: <secret>}}
`}),
	)

	It("is in no case or source, and a replay takes it from its file, or asks for it", func() {
		planted := newPlanter()
		p := asuser.New(planted.files(asuser.Files{
			"app.sh": "trap 'test -e open && exit 1; exit 0' TERM\ntest $1 = --password=<flag> || exit 2\n: >ready; : >open; rm open" + idle,
			"s.yaml": "target: {command: bash app.sh --password=<flag>}\nready: ready\nstop: {delay: 0ms..50ms}\n",
		}))
		result := sweep(p, "--only", "open", "--hold", "0")
		Expect(result.Summary()).To(Violate("exit"))
		saved := filepath.Join(result.Dir(), "cases/1.json")
		replay := func() asuser.Result { return p.Run("replay", saved, "-n", "1", "--runtime", "local") }
		planted.expectNoneIn(outputsOf(p, result))
		Expect(replay().Status).To(Equal(1))

		Expect(os.Remove(p.Path("s.yaml"))).To(Succeed())
		Expect(replay()).To(refusal("supply ${PASSWORD} under target", "PASSWORD=… racewindow"))
		p.Env = planted.words("PASSWORD=<flag>")
		Expect(replay().Status).To(Equal(1))
	})

	It("of a Compose file is asked for by a replay that would go without it", func() {
		const service = "{image: 127.0.0.1:1/none, command: [sh, app.sh], environment: [DB_PASSWORD=$RW_PW]}"
		p := standIns("services: {a: "+service+", b: "+service+"}",
			asuser.Files{".env": "RW_PW=9fQ2xLm7", "app.sh": "trap 'exit ${#DB_PASSWORD}' TERM; echo up; sleep 60 & wait"}, "a", "b")
		saved := filepath.Join(run(p, "local", 1).Dir(), "cases/1.json")
		Expect(os.Remove(p.Path(".env"))).To(Succeed())
		Expect(p.Run("replay", saved)).To(refusal("saved with RW_PW set", "in a .env beside compose.yaml"))
	})

	It("that is a plain word garbles nothing", func() {
		p := asuser.New(asuser.Files{"app.sh": "echo shop is up on pg://shop:$DB_PASSWORD@db/shop; trap 'exit 1' TERM" + idle})
		result := p.Run("run", "-n", "1", "--runtime", "local", "--ready", "ready", "--set", "target.env.DB_PASSWORD=shop", "--", "sh", "app.sh", "shop")
		Expect(result.Verbose()).To(And(
			ContainSubstring("sh app.sh shop"), ContainSubstring("shop is up on pg://shop:${DB_PASSWORD}@db/shop"), Not(ContainSubstring("=shop"))))
	})

	secret := strings.Repeat("SEKRET0123456789", 160)
	withSecret := func(p *asuser.Project, more ...string) asuser.Result {
		p.Env = []string{"TOKEN=" + secret, "KEY=SEKRET-longer-than-a-process-name", "CI_JOB_TOKEN=9fQ2xLm7"}
		return run(p, "local", 1, append(more, "--set", "target.env.T=${TOKEN}", "--set", "target.env.K=${KEY}")...)
	}

	It("that is longer than what is kept leaves no piece in a line, a name or a check's words", func() {
		result := withSecret(script(`echo "it is $T"; printf '%-1018s%s\n' "$(yes "$K" | head -29 | xargs)" "$T"; ln -s /bin/sleep "$K"; "./$K" 600 & setsid sh -c 'sleep 600; :' "$T" &`+idle,
			`expect: {check: 'echo "bad $T $T" >&2; false'}`))
		Expect(result.Summary()).To(And(Violate("check"), Violate("orphans")))
		Expect(result.Verbose()).To(ContainSubstring("it is ${TOKEN}"))
		for _, file := range asuser.Must(filepath.Glob(result.Dir() + "/*")) {
			Expect(os.ReadFile(file)).NotTo(ContainSubstring("SEKRET"), file)
		}
	})

	It("is not in the output of a build that fails", func() {
		result := withSecret(script(idle, ""), "--set", `target.build=echo "denied $T $T with $CI_JOB_TOKEN"; false`)
		Expect(result).To(refusal("denied ${TOKEN}", "with ${CI_JOB_TOKEN}"))
		Expect(result.Stderr).NotTo(ContainSubstring("SEKRET"))
	})
})
