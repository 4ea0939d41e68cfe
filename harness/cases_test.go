package harness_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
)

// lateStart has a worker that begins its job, at line 6, after main has seen it idle and waited for a time.
const lateStart = `volatile int stopping, begun;
void *work(void *none) {
  creat("ready", 0644);
  if (!stopping)
    begun = 1;
  return 0;
}
int main(void) {
  sigset_t term; int got, before; pthread_t worker; sigemptyset(&term); sigaddset(&term, SIGTERM); sigprocmask(SIG_BLOCK, &term, 0);
  pthread_create(&worker, 0, work, 0); sigwait(&term, &got); usleep(WAIT); stopping = 1; before = begun; pthread_join(worker, 0); return begun != before;
}`

var _ = Describe("A case", func() {
	firstCase := func(result asuser.Result) string { return filepath.Join(result.Dir(), "cases/1.json") }

	It("is replayed as often as its own rate calls for, or until it shows", func() {
		p := cProgram(halfDone, exitsWell)
		saved := firstCase(sweep(p, "--only", "move"))
		text := string(asuser.Must(os.ReadFile(saved)))
		Expect(os.WriteFile(saved, []byte(regexp.MustCompile(`"reproduced": 20`).ReplaceAllString(text, `"reproduced": 8`)), 0o644)).To(Succeed())
		buildC(p, "../fixed", strings.Replace(halfDone, "taken != given", "0", 1))
		replay := func(more ...string) asuser.Result {
			return p.Run(append([]string{"replay", saved, "--runtime", "local"}, more...)...)
		}
		Expect(replay().Summary()).To(HaveField("Violated", 5))
		Expect(replay("--dir", "../fixed").Summary()).To(And(Hold(), HaveField("Trials", 20), Not(lacks("few-replays"))))
		Expect(replay("--dir", "../fixed", "-n", "5").Summary()).To(lacks("few-replays"))
	})

	It("shows in a version in which its call has another number, also in its own folder", func() {
		const save = `read n <count.txt; echo $((n + 1)) >count.txt`
		p := asuser.New(asuser.Files{"save.sh": save, "count.txt": "1\n", "s.yaml": "target: {command: bash save.sh}\nstop: {as: ctrl-c}\nexpect: {intact: [count.txt]}"})
		saved := firstCase(sweep(p, "--only", "openat count.txt"))
		p.Write(asuser.Files{"save.sh": "read old <count.txt; " + save})
		Expect(p.Run("replay", saved, "--runtime", "local").Summary()).To(And(Violate("intact"), lacks("point-moved")))
	})

	It("shows in a version that only waits longer", func() {
		p := cProgram(strings.Replace(lateStart, "WAIT", "0", 1), exitsWell)
		saved := firstCase(sweep(p, "--only", "app.c:6", "--hold", "20ms"))
		buildC(p, "../waits", strings.Replace(lateStart, "WAIT", "400000", 1))
		Expect(p.Run("replay", saved, "--runtime", "local", "--dir", "../waits", "-n", "1").Summary()).To(Violate("exit"))
		compared := p.Run("compare", "s.yaml", "--before", ".", "--after", "../waits", "--sweep", "--runtime", "local", "--only", "work", "--jobs", "4")
		Expect(compared.Summary().After).To(Violate("exit"))
	})

	It("of a tool holds the exit that would cut off its thread", func() {
		// The handler's thread waits for a step, and then exits long before the next but one.
		p := cProgram(`volatile int stepped, stopping;
void stop(int got) { stopping = 1; while (!stepped) usleep(100); _exit(0); }
int main(void) {
  pthread_t other; signal(SIGTERM, stop); pthread_create(&other, 0, (void *)pause, 0); sigblock(sigmask(SIGTERM));
  mkdir("/no/where", 0); stepped = 1; usleep(150000); return stopping;
}`, "")
		result := p.Run("sweep", "--runtime", "local", "--only", "mkdir", "--points", "calls", "--hold", "300ms", "--", "./app")
		Expect(result.Summary()).To(Violate("exit"))
		Expect(said(result)).To(ContainSubstring("another that was about to end the process was held likewise"))
	})

	It("is not shown fixed by a version that has lost its lines", func() {
		p := cProgram(halfDone, exitsWell)
		buildC(p, "../stripped", halfDone)
		asuser.Sh(p.Path("../stripped"), "cc -o app app.c")
		result := p.Run("compare", "s.yaml", "--before", ".", "--after", "../stripped", "--sweep", "--runtime", "local")
		Expect(result.Summary()).To(And(HaveField("Change", BeEquivalentTo("unproven")), lacks("place-untried")))
		Expect(result.Status).To(Equal(3))
	})
})
