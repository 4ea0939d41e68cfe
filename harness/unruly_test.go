package harness_test

import (
	"crypto/rand"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
)

var _ = Describe("An unruly target", func() {
	DescribeTable("gets a stated outcome, and a small record", func(body, rest string, status int, stated string) {
		result := run(script(body, rest), "local", 1)
		Expect(result.Status).To(Equal(status))
		Expect(result.Stdout).To(ContainSubstring(stated))
		Expect(asuser.Must(os.Stat(filepath.Join(result.Dir(), "trials.jsonl"))).Size()).To(BeNumerically("<", 300<<10))
	},
		Entry("endless output", ": >ready; exec yes", "stop: {delay: 200ms}", 0, "HELD"),
		Entry("one endless line", ": >ready; exec cat /dev/zero", "stop: {delay: 200ms}", 0, "HELD"),
		Entry("endless markers", "yes start | head -n 300000; sleep 0.3"+idle, "workers: {start: {line: start}}", 3, "200000"),
		Entry("invalid UTF-8 and escapes", `printf 'a\xff\x1b]0;b\n'; exit 1`, "", 3, "a\uFFFD\\x1b]0;b"),
		Entry("a fork loop", ": >ready; for _ in {1..5000}; do sleep 600 & done; wait", "stop: {delay: 1m}", 3, "more than 2000 processes"),
		Entry("a disk filler", `head -c 2G /dev/zero >big; exit 1`, "", 3, "No space left"),
		Entry("a FIFO for a log", "mkfifo app.log"+idle, "sentinel: {line: x, in: app.log}", 3, "evidence may have been missed"),
		Entry("a link for a log", "ln -s /dev/zero app.log"+idle, "sentinel: {line: x, in: app.log}", 3, "evidence may have been missed"),
		Entry("kill 0", `trap 'trap - TERM; kill 0' TERM; sleep 600 & sleep 0.05`+idle, "expect: {exit: TERM}", 0, "HELD"),
		Entry("kill -9 -1", `trap 'kill -9 -1; kill -9 1; exit 0' TERM; setsid sleep 600 &`+idle, "expect: {exit: 0}", 0, "HELD"),
	)

	It("has 100,000 markers counted exactly, or not at all", func() {
		summary := run(pythonScript(`
for i in range(100000): touch("/tmp/start-%d" % i)
stopped()`, `workers: {start: "/tmp/start-{id}"}`), "local", 1).Summary()
		Expect(summary).To(Or(And(BeInconclusive(), HaveField("Starts.Total", 0)), And(Hold(), HaveField("Starts.Total", 100000))))
	})

	DescribeTable("never hangs the tracer, or outlives it", func(body string, status int) {
		p := pythonScript("import threading\n"+body, "stop: {grace: 1s}\nevents: {traced: {exec: .}}")
		tag := rand.Text()
		tagged := "target.command=python3 app.py " + tag
		Expect(run(p, "local", 1, "--set", tagged).Status).To(Equal(status))
		swept := p.Run("sweep", "s.yaml", "--runtime", "local", "--delay", "20ms", "--hold", "0", "--budget", "1ms", "--set", tagged)
		Expect(swept.Summary().Points).NotTo(BeNil())
		Expect(processesWith(tag)).To(BeEmpty())
	},
		Entry("stopping itself", `touch("ready"); os.kill(os.getpid(), signal.SIGSTOP); os._exit(0)`, 1),
		Entry("a thousand threads", `
for _ in range(1000): threading.Thread(target=time.sleep, args=[600], daemon=True).start()
stopped(); os._exit(0)`, 0),
		Entry("an exec from a thread", `
def become():
    signal.pthread_sigmask(signal.SIG_SETMASK, []); os.execv("/bin/sh", ["sh", "-c", ": >ready; exec sleep 600"])
threading.Thread(target=become).start(); time.sleep(600)`, 0),
		Entry("death in the middle of a call", `
pid = os.fork()
if pid == 0: os.read(os.pipe()[0], 1)
touch("ready"); time.sleep(0.005); os.kill(pid, 9); signal.sigwait([signal.SIGTERM])`, 0),
	)
})
