package evidence_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

func uncaughtIn(output string) []probes.Uncaught {
	var reader evidence.Uncaught
	for line := range strings.SplitSeq(output, "\n") {
		reader.Add(probes.OutputLine{Stream: "stderr", Text: line})
	}
	return reader.Found()
}

// traceback writes one of Python's out, from its outermost frame on.
func traceback(message string, functions ...string) string {
	text := "Traceback (most recent call last):\n"
	for _, function := range functions {
		text += `  File "app.py", line 3, in ` + function + "\n    work()\n    ^^^^^^\n"
	}
	return text + message + "\n"
}

const finaliser = "Exception ignored in: <function Pipe.__del__ at 0x7f>\n"

const meanwhile = "\nDuring handling of the above exception, another exception occurred:\n\n"

var _ = Describe("A fault in the output", func() {
	DescribeTable("is known for one that nothing caught", func(output, message string, status int) {
		Expect(uncaughtIn(output)).To(ConsistOf(And(HaveField("Message", message), HaveField("Status", status))))
	},
		Entry("in Python's main thread, if it then ends with 1", traceback("NameError: x", "<module>", "stop"), "NameError: x", 1),
		Entry("under python -m", traceback("socket.timeout", "_run_module_as_main", "stop"), "socket.timeout", 1),
		Entry("after one that was caught", traceback("KeyError: 1", "save")+meanwhile+traceback("OSError: full", "<module>"), "OSError: full", 1),
		Entry("in a thread", "Exception in thread Thread-1 (work):\n"+traceback("ValueError: closed", "_bootstrap_inner", "run"), "ValueError: closed", 0),
		Entry("in a worker process", "Process Process-1:\n"+traceback("EOFError", "_bootstrap", "run"), "EOFError", 0),
		Entry("in a hook", "Exception ignored in atexit callback: <function save at 0x7f>\n"+traceback("OSError: full", "save"), "OSError: full", 0),
		Entry("in a task, after its cancellation", "ERROR:asyncio:Task exception was never retrieved\nfuture: <Task>\n"+
			traceback("asyncio.exceptions.CancelledError", "work")+meanwhile+traceback("OSError: full", "work"), "OSError: full", 0),
		Entry("with another thread's log in its midst", strings.Replace(traceback("EOFError", "_bootstrap"), "    work()", "INFO: stopping", 1), "EOFError", 0),
		Entry("in a task that asyncio.run cancels", "unhandled exception during asyncio.run() shutdown\ntask: <Task>\n"+traceback("OSError: full", "work"), "OSError: full", 0),
		Entry("in a finaliser of the program's own", finaliser+traceback("OSError: full", "__del__"), "OSError: full", 0),
		Entry("in a JVM, within a line", `Flushing... Exception in thread "hook" java.lang.Error`, "java.lang.Error", 0),
		Entry("in Node", "/app.js:2\ndb.close();\n   ^\n\nTypeError: no close\n    at stop (/app.js:2:4)\n\nNode.js v20.1.0", "TypeError: no close", 0),
		Entry("in Node, with no source to point at", "<anonymous_script>:1\n\n\nSyntaxError: no input\n    at JSON.parse (<anonymous>)\n\nNode.js v20.1.0", "SyntaxError: no input", 0),
		Entry("in a JVM", "Exception in thread \"hook\" java.lang.IllegalStateException: closed\n\tat App.stop(App.java:4)", "java.lang.IllegalStateException: closed", 0),
		Entry("in a thread of Rust", "thread 'worker' panicked at src/main.rs:2:5:\nclosed", "panicked at src/main.rs:2:5: closed", 0),
		Entry("in a command of bash", "stop.sh: line 3:    12 Segmentation fault      ./flush", "Segmentation fault ./flush", 0),
		Entry("or of dash", "Segmentation fault", "Segmentation fault", 0),
	)

	DescribeTable("is none if it was caught and logged", func(output string) { Expect(uncaughtIn(output)).To(BeEmpty()) },
		Entry("by Python", "ERROR:root:could not save\n"+traceback("OSError: full", "stop", "save")),
		Entry("under a heading that looks like a worker's", "Process failed:\n"+traceback("OSError: full", "stop")),
		Entry("or ignored in a library's finaliser", finaliser+strings.Replace(traceback("RuntimeError: closed", "__del__"), "app.py", "/usr/lib/python3/pipe.py", 1)),
		Entry("by Node", "Error: full\n    at save (/app.js:2:4)\nrunning on Node.js v20.1.0"),
		Entry("by a JVM", "java.io.IOException: full\n\tat App.save(App.java:4)"),
		Entry("in a sentence", "a Segmentation fault would be reported here"),
	)

	It("keeps its stack", func() {
		Expect(uncaughtIn("up\nException in thread \"a\" E\n\tat App.a\nCaused by: F\nbye")[0].Lines).To(HaveLen(3))
		Expect(uncaughtIn("up\n" + traceback("EOFError", "_bootstrap") + "bye")[0].Lines).To(HaveLen(5))
	})

	It("is among the first few or the last, of very many", func() {
		found := uncaughtIn("Bus error\n" + strings.Repeat("Segmentation fault\n", 100) + "Illegal instruction")
		Expect(found).To(HaveLen(16))
		Expect([]string{found[0].Message, found[15].Message}).To(Equal([]string{"Bus error", "Illegal instruction"}))
	})
})
