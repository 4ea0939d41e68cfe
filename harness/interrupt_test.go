package harness_test

import (
	"crypto/rand"
	"os"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
)

var _ = Describe("A run that has no trial yet", func() {
	It("ends on TERM while it waits for what takes no context", func() {
		p := script(idle, "")
		Expect(syscall.Mkfifo(p.Path("pipe.yaml"), 0o644)).To(Succeed())
		pipe := asuser.Must(os.OpenFile(p.Path("pipe.yaml"), os.O_RDWR, 0))
		defer pipe.Close()
		session := asuser.Start(p.Command("check", "pipe.yaml"))
		asuser.Must(pipe.Write(make([]byte, 2<<20))) // more than a pipe holds, so it is being read
		Expect(p.Finish(session.Terminate()).Status).To(Equal(143))
	})

	It("ends its build on INT, and leaves nothing", func() {
		tag := rand.Text()
		p := asuser.New(asuser.Files{"s.yaml": "target: {command: x, build: \"sh -c 'yes; :' " + tag + "\"}"})
		session := asuser.Start(p.Command("run", "s.yaml", "--runtime", "local", "--out", "out"))
		Eventually(processesWith).WithArguments(tag).ShouldNot(BeEmpty())
		Expect(p.Finish(session.Interrupt()).Status).To(Equal(130))
		Eventually(processesWith).WithArguments(tag).Should(BeEmpty())
		Expect(scratchOf(p)).To(BeEmpty())
		Expect(p.Path("out")).NotTo(BeAnExistingFile())
	})

	It("leaves nothing on a full disk, so that the next try works", func() {
		p := script(idle, "")
		p.Wrap = []string{"unshare", "-Urm", "sh", "-c",
			`mkdir disk; mount -t tmpfs -o size=1m none disk; cat /dev/zero >disk/fill; "$@"; rm disk/fill; ls disk; "$@" >&2`, "sh"}
		result := run(p, "local", 1, "--out", "disk/out")
		Expect(result).To(And(HaveField("Status", 0), HaveField("Stdout", ""), HaveField("Stderr", ContainSubstring("make room"))))
	})

	It("is refused before its build if its folder cannot be written", func() {
		p := asuser.New(asuser.Files{"s.yaml": "target: {command: x, build: exit 1}", "file": ""})
		Expect(run(p, "local", 1, "--out", "file/out")).To(refusal("is a file, not a folder", "--out"))
		p.Wrap = []string{"sh", "-c", `chmod a-w .; "$@"; status=$?; chmod u+w .; exit $status`, "sh"}
		Expect(run(p, "local", 1)).To(refusal("is not writable", "--out"))
		Expect(run(p, "local", 1, "--out", "a/b")).To(refusal("is not writable", "--out"))
		Expect(p.Run("init", "--", "true")).To(refusal("no file can be written", "-o"))
	})
})
