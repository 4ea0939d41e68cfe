package trace

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
	"unsafe"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
)

func TestTrace(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probes/internal/trace")
}

// asLauncher is the name under which this binary runs the program in its arguments.
const asLauncher = "launcher"

// The launcher closes its fourth descriptor, to say that its own exec is over. Then it reads a
// seccomp filter from its input, which ends once the tracer has attached. It must do so in init,
// which runs on the process's first thread.
func init() {
	if os.Args[0] != asLauncher {
		return
	}
	check(unix.Close(3))
	code := must(io.ReadAll(os.Stdin))
	filter := make([]unix.SockFilter, len(code)/binary.Size(unix.SockFilter{}))
	must(binary.Decode(code, binary.NativeEndian, filter))
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	check(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0,
		uintptr(unsafe.Pointer(&program))); errno != 0 {
		panic(errno)
	}
	check(unix.Exec(must(exec.LookPath(os.Args[1])), os.Args[1:], os.Environ()))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// run is a traced program. It is the tracer's listener, observer and [Files].
type run struct {
	tracer  *Tracer
	process *os.Process
	began   time.Time

	status   probes.Status
	commands []string
	changes  []probes.Change
}

func (r *run) Launched()                         { r.tracer.BeginRunning() }
func (r *run) Ready()                            {}
func (r *run) AtPoint()                          { check(r.process.Signal(unix.SIGTERM)) }
func (r *run) Exited(status probes.Status)       { r.status = status }
func (r *run) Now() time.Duration                { return time.Since(r.began) }
func (r *run) Mark() probes.Place                { return probes.Place{At: r.Now()} }
func (r *run) Seen(probes.Name) *latch.Latch     { return nil }
func (r *run) Enter(int, observe.Intent)         {}
func (r *run) Leave(int) []probes.Event          { return nil }
func (r *run) Wants(file string) bool            { return file == r.tracer.Dir+"/kept" }
func (r *run) Changed(_ string, c probes.Change) { r.changes = append(r.changes, c) }

func (r *run) Exec(_ observe.Actor, command string) []probes.Event {
	r.commands = append(r.commands, command)
	return nil
}

// trace runs a command to its end, in a new folder.
func (r *run) trace(options Options, command ...string) *run {
	GinkgoHelper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	procs := must(proc.Open())
	defer procs.Close()
	options.Dir = GinkgoT().TempDir()
	r.began = time.Now()
	r.tracer = New(options, r, r, procs)

	input, toInput, err := os.Pipe()
	Expect(err).NotTo(HaveOccurred())
	defer input.Close()
	started, toStarted, err := os.Pipe()
	Expect(err).NotTo(HaveOccurred())
	defer started.Close()
	r.process = must(os.StartProcess("/proc/self/exe", append([]string{asLauncher}, command...),
		&os.ProcAttr{Dir: options.Dir, Files: []*os.File{input, os.Stderr, os.Stderr, toStarted}}))
	defer func() { _ = r.process.Release() }() // the tracer has reaped it
	check(toStarted.Close())
	must(io.ReadAll(started))
	Expect(r.tracer.Attach(r.process.Pid)).To(Succeed())
	filter := must(options.Filter())
	var code bytes.Buffer
	check(binary.Write(&code, binary.NativeEndian, unsafe.Slice(filter.Filter, filter.Len)))
	must(code.WriteTo(toInput))
	check(toInput.Close())
	r.tracer.Run()
	return r
}

func (r *run) file(name string) string { return string(must(os.ReadFile(r.tracer.Dir + "/" + name))) }
