package mask_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"mvdan.cc/sh/v3/shell"

	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/scenarios"
)

func TestMask(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "internal/mask")
}

func parse(path, text string) *scenarios.Scenario {
	GinkgoHelper()
	s, err := scenarios.Parse(path, []byte(text))
	Expect(err).NotTo(HaveOccurred())
	return s
}

// stored returns a scenario as it is read back from a run.
func stored(s *scenarios.Scenario) *scenarios.Scenario {
	GinkgoHelper()
	text, err := mask.Of(s).Scenario(s).YAML()
	Expect(err).NotTo(HaveOccurred())
	return parse("/run/scenario.yaml", string(text))
}

var _ = Describe("The secrets of a run", func() {
	It("leave a command line that a shell makes whole again", func() {
		const secret = `it's "$a" \b!`
		words := scenarios.Command{"racewindow", "run", "--", "app", "--password=" + secret, "$HOME `x`", "pg://u:9fQ2xLm7@db/$x"}
		line := (&mask.Secrets{}).Command(words.String())
		Expect(line).NotTo(Or(ContainSubstring("9fQ2"), ContainSubstring("it'")))
		values := map[string]string{"PASSWORD": secret, "PASSWORD_2": "9fQ2xLm7"}
		Expect(shell.Fields(line, func(name string) string { return values[name] })).To(Equal([]string(words)))
	})

	It("leave a scenario that opens, even if a whole URL is one", func() {
		dir := GinkgoT().TempDir()
		const url = "http://localhost:8080/hook/9fQ2xLm7"
		Expect(os.WriteFile(filepath.Join(dir, ".env"), []byte("RW_HOOK="+url), 0o600)).To(Succeed())
		s := stored(parse(filepath.Join(dir, "s.yaml"), "target: {command: app}\nload: {http: "+url+"}"))
		Expect(s.Load.HTTP).To(Equal("${RW_HOOK}"))
		Expect(mask.Supply(s)).Error().To(MatchError(ContainSubstring("supply ${RW_HOOK} under load")))
		Expect(mask.Supply(mask.Recover(GinkgoT().Context(), s, "/gone.yaml"))).To(HaveField("Load.HTTP", url))
	})

	It("are found in a folder of them, and in a .env as any editor saves it", func() {
		dir := GinkgoT().TempDir()
		Expect(os.Mkdir(filepath.Join(dir, "secrets"), 0o700)).To(Succeed())
		for name, text := range map[string]string{
			"secrets/db.txt": "open sesame\n", "secrets/README": "do not commit", ".env": "\ufeffSIGNAL=SIGQUIT\rHOOK=9fQ2xLm7\r",
		} {
			Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
		}
		known := mask.Of(parse(filepath.Join(dir, "s.yaml"), "target: {command: app}"))
		Expect(known.Text("open sesame, 9fQ2xLm7, SIGQUIT: do not commit")).To(Equal("${db}, ${HOOK}, SIGQUIT: do not commit"))
	})

	It("take no name that a script has for a variable of its own", func() {
		s := stored(parse("/s.yaml", "target: {command: app, env: {RW_TOKEN: 9fQ2xLm7}, setup: 'echo ${RW_TOKEN}'}"))
		Expect(s.Secrets).To(Equal([]string{"RW_TOKEN_2"}))
		GinkgoT().Setenv("RW_TOKEN_2", "other")
		Expect(mask.Supply(s)).To(And(HaveField("Target.Setup", "echo ${RW_TOKEN}"), HaveField("Target.Env", HaveKeyWithValue("RW_TOKEN", "other"))))
	})

	It("are validated once they are supplied", func() {
		GinkgoT().Setenv("RW_URL", "ftp://9fQ2xLm7")
		_, err := mask.Supply(parse("/s.yaml", "secrets: [RW_URL]\ntarget: {command: app}\nload: {http: '${RW_URL}'}"))
		Expect(err).To(MatchError(ContainSubstring(`"${RW_URL}" is not an http or https URL`)))
	})

	It("stand in the name of a point of format 1 only where they did", func() {
		GinkgoT().Setenv("RW_OLD", "9fQ2xLm7")
		s := parse("/s.yaml", "target: {command: app --password=hunter2, env: {A: '${RW_OLD}'}}")
		Expect(mask.Of(s).Naming("execve app --password=hunter* ${RW_OLD} #1")).To(Equal(map[string]string{"${RW_OLD}": "9fQ2xLm7"}))
	})
})
