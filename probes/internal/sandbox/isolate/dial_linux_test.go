package isolate_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/wire"
)

const inNamespace = "dial-in-a-namespace"

// As in the real probe, the first thread must never enter a sandbox.
func init() { runtime.LockOSThread() }

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == inNamespace {
		fmt.Print(dialEveryWay())
		return
	}
	os.Exit(m.Run())
}

func TestIsolate(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probes/internal/sandbox/isolate")
}

// dialEveryWay listens in a sandbox, and prints which ways of dialling get there.
func dialEveryWay() error {
	const address = "localhost:8080"
	workspace, err := isolate.Open(wire.Workspace{})
	if err != nil {
		return err
	}
	return workspace.Within(isolate.Options{}, func(sandbox *isolate.Sandbox) error {
		listener, err := net.Listen("tcp", "127.0.0.1:8080")
		if err != nil {
			return err
		}
		elsewhere := func(dial func() (net.Conn, error)) bool {
			reached := make(chan bool)
			go func() {
				_, err := dial()
				reached <- err == nil
			}()
			return <-reached
		}
		_, err = sandbox.Dial(context.Background(), address)
		fmt.Println("from its own thread:", err == nil)
		fmt.Println("from any goroutine:", elsewhere(func() (net.Conn, error) {
			return sandbox.Dial(context.Background(), address)
		}))
		fmt.Println("without the sandbox:", elsewhere(func() (net.Conn, error) {
			return net.Dial("tcp", "127.0.0.1:8080")
		}))
		return listener.Close()
	})
}

var _ = It("A sandbox can be dialled into from any goroutine", func() {
	cmd := exec.Command("/proc/self/exe", inNamespace)
	cmd.Env = []string{"GORACE=atexit_sleep_ms=0"}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	Expect(cmd.CombinedOutput()).To(BeEquivalentTo(
		"from its own thread: true\nfrom any goroutine: true\nwithout the sandbox: false\n<nil>"))
})
