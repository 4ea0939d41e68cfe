package harness_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/racewindow/racewindow/harness/matchers"
)

// waitsThroughChild exits with 1 if a child's ignored SIGCHLD interrupts its epoll_wait,
// which Python's own wrapper would hide.
const waitsThroughChild = `
import ctypes, select
os.mkdir("new"); touch("new/up"); stopped()
if os.fork() == 0: time.sleep(0.02); os._exit(0)
poll = select.epoll()
os._exit(abs(ctypes.CDLL(None).epoll_wait(poll.fileno(), ctypes.create_string_buffer(64), 1, 200)))`

var _ = onBothRuntimes("A correct program", func(runtime string) {
	DescribeTable("holds", func(body, rest string) {
		Expect(run(pythonScript(body, rest), runtime, 1).Summary()).To(Hold())
	},
		Entry("though it writes thousands of lines without waiting, as it exits", `
import fcntl
stopped(); os.set_blocking(1, False)
assert not fcntl.fcntl(1, fcntl.F_GETFL) & os.O_DIRECT
for i in range(5000): say("bye")`, "expect: {exit: 0}"),
		Entry("untraced, though its sentinel's folder is new", `
os.umask(0o077); stopped(); os.mkdir("new"); touch("new/stopping")
import ctypes
# TracerPid shows no tracer from outside the namespace, but a process can have only one.
if os.fork() == 0: os._exit(abs(ctypes.CDLL(None).ptrace(0, 0, 0, 0)))
assert os.wait()[1] == 0 and os.stat("new").st_mode & 0o777 == 0o700
try: os.mkdir("new")
except FileExistsError: os._exit(0)
os._exit(1)`, "sentinel: new/stopping\nexpect: {exit: 0}"),
		Entry("traced, with no wait cut short by a signal that it ignores", waitsThroughChild,
			"events: {traced: {exec: .}}\nexpect: {exit: 0}"),
		Entry("though its port opens only after it is ready", `
import socket
stopped(); server = socket.create_server(("127.0.0.1", 8080), backlog=4096); touch("open"); server.close()`,
			"sentinel: {closed: 8080}\nevents: {open: open}\nexpect: {order: [open, sentinel]}"),
	)

	It("has the caller's limits", func() {
		p := script("ulimit -Sn; ulimit -Ss"+idle, "")
		p.Wrap = []string{"bash", "-c", `ulimit -Sn 333 -Ss 4444 && exec "$@"`, "sh"}
		Expect(run(p, runtime, 1).Outputs()).To(ConsistOf("333\n4444"))
	})
})
