package compose_test

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/sirupsen/logrus"

	"github.com/racewindow/racewindow/scenarios/internal/compose"
)

var _ = Describe("variables", func() {
	It("come from the caller before .env, and from environment before env_file", func() {
		GinkgoT().Setenv("RW_A", "caller")
		write(".env", "RW_A=dotenv\nRW_B=dotenv\n")
		write("one.env", "C=one\nD=one\nE=${RW_B}\n")
		write("raw.env", "# note\nD=\"$raw\"\n")
		s := read(web(
			"environment: [RW_A, B=$RW_B, C=own]",
			"env_file: [one.env, {path: raw.env, format: raw}, {path: absent.env, required: false}]",
		))
		Expect(s.Programs[0].Env).To(Equal([]string{"B=dotenv", "C=own", `D="$raw"`, "E=dotenv", "RW_A=caller"}))
	})

	It("are secrets by their names, or by coming from outside the file, unless they read as settings", func() {
		GinkgoT().Setenv("RW_TOKEN", "from-caller")
		GinkgoT().Setenv("RW_API_KEY", "passed-on")
		GinkgoT().Setenv("RW_UNUSED_TOKEN", "never-read")
		write(".env", "DB_PASS=from-dotenv\nKEYCLOAK_URL=http://auth\nVALKEY_ADDR=cache\nRW_PLAIN=9fQ2xLm7\nDB_URL=pg://u:in-url@db/x\n")
		write("web.env", "DB_PASS=from-file\nDB_PASS_FILE=/run/p\nALLOW_EMPTY_PASSWORD=yes\nMODE=production\n")
		s := read(web("command: x $RW_TOKEN", "env_file: web.env", "environment: [RW_API_KEY]"))
		found := map[string]string{}
		for _, secret := range s.Secrets.All {
			found[secret.Name] = secret.Value
		}
		Expect(found).To(Equal(map[string]string{
			"RW_TOKEN": "from-caller", "RW_API_KEY": "passed-on", "DB_PASS": "from-dotenv", "DB_PASS_2": "from-file",
			"RW_PLAIN": "9fQ2xLm7", "DB_URL_PASSWORD": "in-url",
		}))
	})

	DescribeTable("that are secret are quoted by no error", func(attribute string) {
		GinkgoT().Setenv("RW_TOKEN", "Hunter2")
		write("open.env", "A=1\nPASS=\"Hunter3\n")
		write("odd.env", "PASS!Hunter3\n")
		Expect(refusal(web(attribute))).NotTo(MatchRegexp(`(?i)hunter`))
	},
		Entry(nil, "stop_signal: $RW_TOKEN"),
		Entry(nil, "stop_grace_period: $RW_TOKEN"),
		Entry(nil, "ports: [$RW_TOKEN]"),
		Entry(nil, "tty: $RW_TOKEN"),
		Entry(nil, "depends_on: [$RW_TOKEN]"),
		Entry(nil, "env_file: $RW_TOKEN"),
		Entry(nil, "user: ${RW_ABSENT:?not $RW_TOKEN}"),
		Entry(nil, "env_file: open.env"),
		Entry(nil, "env_file: odd.env"),
	)

	It("that are secret are quoted by no gap", func() {
		GinkgoT().Setenv("RW_TOKEN", "hunter2")
		write(".env", "PASSWORD=abc$hunter3\n")
		Expect(gapsOf(read(web("volumes: [./$RW_TOKEN:/x]")))).To(ConsistOf(
			HavePrefix(".env:1: a variable within a secret is not set"),
			HavePrefix("compose.yaml:4: the bind mount ${RW_TOKEN} of web"),
		))
	})

	It("that are unset go to the gaps of their own call, and not to the log", func(ctx context.Context) {
		var log bytes.Buffer
		DeferCleanup(logrus.SetOutput, logrus.StandardLogger().Out)
		logrus.SetOutput(&log)

		var calls sync.WaitGroup
		for i := range 4 {
			path := write(fmt.Sprintf("%d.yaml", i), web(fmt.Sprintf("user: $RW_ABSENT_%d", i))+"version: '3'")
			calls.Go(func() {
				defer GinkgoRecover()
				s, err := compose.Read(ctx, path, nil)
				Expect(err).NotTo(HaveOccurred())
				Expect(gapsOf(s)).To(ConsistOf(HavePrefix("%d.yaml:4: the variable RW_ABSENT_%d ", i, i)))
			})
		}
		calls.Wait()
		Expect(log.String()).To(BeEmpty())
		logrus.Warn("afterwards")
		Expect(log.String()).To(ContainSubstring("afterwards"))
	})
})
