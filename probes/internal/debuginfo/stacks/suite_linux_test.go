package stacks_test

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/toolchains"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

// These specs read real processes. A line of a program in testdata that a spec expects on a
// stack ends in a comment such as "at:send", so that no spec has a line's number in it.

func TestStacks(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(2 * time.Millisecond)
	suite, reporter := GinkgoConfiguration()
	suite.LabelFilter = toolchains.OnRequest(suite.LabelFilter)
	RunSpecs(t, "probes/internal/debuginfo/stacks", suite, reporter)
}

var (
	procs    proc.FS
	testdata string
	built    string // the folder of the programs that specs have compiled
)

var _ = BeforeSuite(func() {
	procs = must(proc.Open())
	DeferCleanup(procs.Close)
	testdata = must(filepath.EvalSymlinks(must(filepath.Abs("testdata"))))
	built = GinkgoT().TempDir()
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func need(tool string) {
	GinkgoHelper()
	_, err := exec.LookPath(tool)
	if err != nil && os.Getenv("CI") != "true" {
		Skip("needs " + tool)
	}
	Expect(err).NotTo(HaveOccurred())
}

// compile runs a compiler in a folder of testdata, unless it has done so already. The command
// ends before the path of its output.
func compile(folder string, env []string, command ...string) (program string) {
	GinkgoHelper()
	need(command[0])
	name := sha256.Sum256(fmt.Append(nil, folder, env, command))
	program = filepath.Join(built, hex.EncodeToString(name[:]), "program")
	if _, err := os.Stat(program); err == nil {
		return program
	}
	Expect(os.MkdirAll(filepath.Dir(program), 0o755)).To(Succeed())
	cmd := exec.Command(command[0], append(command[1:], program)...)
	cmd.Dir = filepath.Join(testdata, folder)
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return program
}

// marked returns "file:line" for the line that has a mark.
func marked(folder, file, mark string) string {
	GinkgoHelper()
	lines := strings.Split(string(must(os.ReadFile(filepath.Join(testdata, folder, file)))), "\n")
	i := slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, " at:"+mark) })
	Expect(i).NotTo(Equal(-1), "%s has no mark %q", file, mark)
	return fmt.Sprintf("%s:%d", file, i+1)
}

// own words the frames of a stack that are the program's.
func own(stack []probes.Frame) (places []string) {
	for _, frame := range stack {
		if frame.Origin == probes.Own {
			places = append(places, frame.Location.String())
		}
	}
	return places
}

// target is a program that a spec has started, in a process group of its own.
type target struct {
	pid    int
	dir    string
	input  io.Writer
	output *bufio.Reader
}

func start(folder string, command ...string) *target {
	GinkgoHelper()
	need(command[0])
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = filepath.Join(testdata, folder)
	cmd.Env = []string{"PATH=/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE=1"}
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	t := &target{dir: cmd.Dir, input: must(cmd.StdinPipe()), output: bufio.NewReader(must(cmd.StdoutPipe()))}
	Expect(cmd.Start()).To(Succeed())
	t.pid = cmd.Process.Pid
	DeferCleanup(func() {
		Expect(unix.Kill(-t.pid, unix.SIGKILL)).To(Succeed())
		_ = cmd.Wait() // it was killed
	})
	return t
}

// hear waits for a line of its output.
func (t *target) hear() string {
	GinkgoHelper()
	return strings.TrimSuffix(must(t.output.ReadString('\n')), "\n")
}

// asleep waits until every thread of a process is blocked in a call.
func asleep(pid int) {
	GinkgoHelper()
	Eventually(states).WithArguments(pid).Should(HaveEach(HavePrefix("S")))
}

func states(pid int) (all []string) {
	for _, tid := range procs.Threads(pid) {
		all = append(all, procs.Status(tid).Field("State"))
	}
	return all
}

// blocked reads a process of which nothing may be missing.
func (t *target) blocked(pid int) []probes.Blocked {
	GinkgoHelper()
	return must(t.read(pid))
}

// read stops one of the target's processes and reads it, as the probe does at a hang.
func (t *target) read(pid int) (all []probes.Blocked, lack error) {
	GinkgoHelper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	Expect(unix.Kill(pid, unix.SIGSTOP)).To(Succeed())
	Eventually(states).WithArguments(pid).Should(HaveEach(HavePrefix("T")))
	var threads []stacks.Registers
	for _, tid := range procs.Threads(pid) {
		Expect(unix.PtraceSeize(tid)).To(Succeed())
		threads = append(threads, must(stacks.RegistersOf(tid)))
		Expect(unix.PtraceDetach(tid)).To(Succeed())
	}
	Eventually(states).WithArguments(pid).Should(HaveEach(HavePrefix("T")))
	return stacks.Open(procs, pid, t.dir).Blocked(threads)
}

// summaries words each as "2 goroutine [state] own frame < its caller".
func summaries(all []probes.Blocked) (lines []string) {
	for _, b := range all {
		frames := strings.Join(own(b.Stack), " < ")
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%d %s [%s] %s", b.Count, b.Kind, b.State, frames)))
	}
	return lines
}
