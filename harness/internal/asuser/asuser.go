// Package asuser lets the specs use the real command as a user would: on files of
// their own, and, when they run as root, as an ordinary user.
package asuser

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
)

// Path is the PATH of the command under test. It has no Go, and no wrapper of a version manager.
const Path = "/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin"

const nobody = 65534

// Home is the folder that Install filled; every process of the suite sets it.
var Home string

// Root returns the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "../../..")
}

// Released returns a run that a release stored, as in Released("dc96838", "hang").
func Released(release, run string) string {
	return filepath.Join(Root(), "ci/released/testdata", release, "project/runs", run)
}

// Must fails the spec on an error.
func Must[T any](value T, err error) T {
	ginkgo.GinkgoHelper()
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return value
}

// Sh runs a script as the suite's own user, and returns its output.
func Sh(dir, script string, args ...string) string {
	ginkgo.GinkgoHelper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	gomega.Expect(err).NotTo(gomega.HaveOccurred(), "%s\n%s", script, out)
	return strings.TrimSpace(string(out))
}

// Files are a project's files by name. Those that begin with #! get a run bit.
type Files map[string]string

// Project is a user's folder.
type Project struct {
	Dir  string
	Tmp  string // its TMPDIR
	Env  []string
	Wrap []string // a command that runs racewindow
	// AsRoot keeps the suite's own user, whoever that is.
	AsRoot bool
}

// New makes a project that lasts as long as the spec.
func New(files Files) *Project {
	top := Must(filepath.EvalSymlinks(Must(os.MkdirTemp("", "racewindow-spec-"))))
	ginkgo.DeferCleanup(os.RemoveAll, top)
	p := &Project{Dir: filepath.Join(top, "my projéct"), Tmp: filepath.Join(top, "tmp")}
	for _, dir := range []string{p.Dir, p.Tmp} {
		gomega.Expect(os.Mkdir(dir, 0o755)).To(gomega.Succeed())
	}
	gomega.Expect(os.Chmod(top, 0o755)).To(gomega.Succeed())
	p.Write(files)
	return p
}

func write(path, text string) {
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	gomega.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(gomega.Succeed())
	gomega.Expect(os.WriteFile(path, []byte(text), mode)).To(gomega.Succeed())
}

// Write adds or replaces files.
func (p *Project) Write(files Files) {
	for name, text := range files {
		write(p.Path(name), text)
	}
}

// Path returns a path in the project.
func (p *Project) Path(name string) string { return filepath.Join(p.Dir, name) }

// UID returns the user that the command runs as.
func (p *Project) UID() int {
	if os.Getuid() == 0 && !p.AsRoot {
		return nobody
	}
	return os.Getuid()
}

// Command returns racewindow, ready to start in the project.
func (p *Project) Command(args ...string) *exec.Cmd {
	return p.Program(binary(), args...)
}

// Program returns any program, ready to start as racewindow would.
func (p *Project) Program(program string, args ...string) *exec.Cmd {
	argv := slices.Concat([]string{"/usr/bin/env"}, p.Wrap, []string{program}, args)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = p.Dir
	cmd.Env = append([]string{
		"PATH=" + Path + ":" + Home,
		"HOME=" + p.Tmp,
		"TMPDIR=" + p.Tmp,
		"XDG_CACHE_HOME=" + filepath.Join(Home, "cache"),
		"DOCKER_HOST=" + os.Getenv("DOCKER_HOST"),
		"GORACE=atexit_sleep_ms=0", // or each command would take a second longer
	}, p.Env...)
	if p.UID() != os.Getuid() {
		user := &syscall.Credential{Uid: nobody, Gid: nobody}
		var socket syscall.Stat_t
		if syscall.Stat("/var/run/docker.sock", &socket) == nil {
			user.Groups = []uint32{socket.Gid}
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: user}
		Sh("/", `chown -Rh 65534:65534 "$1"`, filepath.Dir(p.Dir))
	}
	return cmd
}

// Start starts a command that the spec may signal. It is killed with the spec.
func Start(cmd *exec.Cmd) *gexec.Session {
	session := Must(gexec.Start(cmd, ginkgo.GinkgoWriter, ginkgo.GinkgoWriter))
	ginkgo.DeferCleanup(func() { <-session.Kill().Exited })
	return session
}

// Result is how a command ended.
type Result struct {
	Status         int
	Stdout, Stderr string
	project        *Project
}

// miscount matches "1 trials", and a count of no things.
var miscount = regexp.MustCompile(`(^|[^\w.,/-])[01] (more )?(trial|point|replay|run|line|call|finding|program)s\b.{0,40}`)

// Finish waits for a started command.
func (p *Project) Finish(session *gexec.Session) Result {
	<-session.Exited
	text := func(b *gbytes.Buffer) string { return string(b.Contents()) }
	return p.result(session.ExitCode(), text(session.Out), text(session.Err))
}

// Call runs the command's main function in the suite's own process, with the project as its
// working folder. It is for what needs no trial.
func (p *Project) Call(main func(args []string, stdout, stderr io.Writer) int, args ...string) Result {
	ginkgo.GinkgoT().Chdir(p.Dir)
	var stdout, stderr strings.Builder
	status := main(args, &stdout, &stderr)
	return p.result(status, stdout.String(), stderr.String())
}

func (p *Project) result(status int, stdout, stderr string) Result {
	gomega.Expect(stderr).NotTo(gomega.ContainSubstring("DATA RACE"))
	gomega.Expect(miscount.FindString(stdout + stderr)).To(gomega.BeEmpty())
	return Result{status, stdout, stderr, p}
}

// Refusal matches the Result of a command that exited with 2, naming the cause, and saved nothing.
func Refusal(causes ...string) gomega.OmegaMatcher {
	all := []gomega.OmegaMatcher{
		gomega.HaveField("Status", 2),
		gomega.HaveField("Stdout", ""),
		gomega.HaveField("Stderr", gomega.Not(gomega.ContainSubstring("saved in"))),
	}
	for _, cause := range causes {
		all = append(all, gomega.HaveField("Stderr", gomega.ContainSubstring(cause)))
	}
	return gomega.And(all...)
}

// Run runs racewindow to its end.
func (p *Project) Run(args ...string) Result { return p.Finish(Start(p.Command(args...))) }

// Dir returns the folder that the run says it was saved in.
func (r Result) Dir() string {
	ginkgo.GinkgoHelper()
	_, rest, saved := strings.Cut(r.Stderr, "saved in ")
	gomega.Expect(saved).To(gomega.BeTrue(), "nothing was saved:\n%s", r.Stderr)
	dir, _, _ := strings.Cut(rest, "\n")
	if filepath.IsAbs(dir) {
		return dir
	}
	return r.project.Path(dir)
}

// Summary returns the stored summary.json.
func (r Result) Summary() *reports.Summary {
	ginkgo.GinkgoHelper()
	summary := &reports.Summary{}
	gomega.Expect(json.Unmarshal(Must(os.ReadFile(filepath.Join(r.Dir(), "summary.json"))), summary)).To(gomega.Succeed())
	return summary
}

// Verbose returns the stored run's full text report.
func (r Result) Verbose() string {
	ginkgo.GinkgoHelper()
	var text strings.Builder
	gomega.Expect(r.Summary().Render(&text, reports.Verbose)).To(gomega.Succeed())
	return text.String()
}

// Trials returns the stored trials.
func (r Result) Trials() (trials []*probes.Trial) {
	ginkgo.GinkgoHelper()
	lines := bufio.NewScanner(bytes.NewReader(Must(os.ReadFile(filepath.Join(r.Dir(), "trials.jsonl")))))
	lines.Buffer(nil, 1<<30)
	for lines.Scan() {
		trial := &probes.Trial{}
		gomega.Expect(json.Unmarshal(lines.Bytes(), trial)).To(gomega.Succeed())
		trials = append(trials, trial)
	}
	return trials
}

// Rewrite stores other trials in place of the run's.
func (r Result) Rewrite(trials []*probes.Trial) {
	ginkgo.GinkgoHelper()
	var lines bytes.Buffer
	for _, trial := range trials {
		gomega.Expect(json.NewEncoder(&lines).Encode(trial)).To(gomega.Succeed())
	}
	write(filepath.Join(r.Dir(), "trials.jsonl"), lines.String())
}

// Outputs returns what the target printed in each trial.
func (r Result) Outputs() (outputs []string) {
	ginkgo.GinkgoHelper()
	for _, trial := range r.Trials() {
		var lines []string
		output, _ := trial.Output(0)
		for _, line := range output {
			lines = append(lines, line.Text)
		}
		outputs = append(outputs, strings.Join(lines, "\n"))
	}
	return outputs
}
