package harness_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/probes"
)

// namesItsSignals prints the name of each of two signals, and makes a file between them.
const namesItsSignals = `
signals = [signal.SIGTERM, signal.SIGUSR1]
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
touch("ready")
first = signal.sigwait([signal.SIGTERM])
touch("cleaning")
second = signal.sigtimedwait(signals, float(os.environ["PATIENCE"]))
say(first.name + " " + (signal.Signals(second.si_signo).name if second else "alone"))
`

var _ = Describe("A second signal that differs", func() {
	BeforeEach(func() { asuser.Need("local") })

	It("follows the first in a timed trial", func() {
		p := pythonScript(namesItsSignals, "stop: {again_signal: USR1}\nexpect: {order: [signal, again], exit: 0}")
		result := run(p, "local", 2, "--set", "target.env.PATIENCE=60")
		Expect(result.Summary()).To(Hold())
		Expect(result.Outputs()).To(HaveEach("SIGTERM SIGUSR1"))
	})

	It("is the one that a sweep sends at a step of the shutdown", func() {
		p := pythonScript(namesItsSignals, "stop: {delay: 10ms, again_signal: USR1}")
		result := p.Run("sweep", "s.yaml", "--runtime", "local", "--hold", "0", "--set", "target.env.PATIENCE=0")
		var sent []probes.Event
		for _, trial := range result.Trials() {
			sent = append(sent, trial.Named(probes.Again)...)
		}
		Expect(sent).To(HaveEach(HaveField("Text", "USR1")))
	})
})
