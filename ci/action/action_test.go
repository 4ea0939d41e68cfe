package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"
)

type definition struct {
	Inputs map[string]struct{ Default string }
	Runs   struct {
		Steps []struct {
			Run string
			Env map[string]string
		}
	}
}

// commentsAPI stands in for GitHub's.
type commentsAPI struct {
	comments    []comment
	readOnly    bool
	rateLimited int
}

func (api *commentsAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var sent comment
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &sent)
	id, _ := strconv.Atoi(filepath.Base(r.URL.Path))
	switch route := r.Method + " " + r.URL.Path; {
	case api.rateLimited > 0:
		api.rateLimited--
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusForbidden)
	case r.Header.Get("Authorization") != "Bearer the-token", route == "GET /user", api.readOnly && r.Method != http.MethodGet:
		w.WriteHeader(http.StatusForbidden)
	case route == "GET /repos/o/r/issues/7/comments":
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		if page*100 < len(api.comments) {
			w.Header().Set("Link", `<next>; rel="next"`)
		}
		_ = json.NewEncoder(w).Encode(api.comments[(page-1)*100 : min(page*100, len(api.comments))])
	case route == "POST /repos/o/r/issues/7/comments":
		api.comments = append(api.comments, comment{int64(len(api.comments) + 1), sent.Body, user{Type: "Bot"}})
	case strings.HasPrefix(route, "PATCH /repos/o/r/issues/comments/"):
		api.comments[id-1].Body = sent.Body
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

var _ = Describe("The Action's steps", Ordered, ContinueOnFailure, func() {
	var (
		action          definition
		temp, workspace string
		api             *commentsAPI
		env             []string
	)
	shell := func(dir, script string, more ...string) (string, int) {
		cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
		cmd.Dir, cmd.Env = dir, append(append(os.Environ(), env...), more...)
		out, _ := cmd.CombinedOutput()
		GinkgoWriter.Print(string(out))
		return string(out), cmd.ProcessState.ExitCode()
	}
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(temp, name))
		Expect(err).NotTo(HaveOccurred())
		return string(text)
	}
	output := func(name string) string {
		return regexp.MustCompile("(?m)^" + name + "=(.*)").FindStringSubmatch(read("output"))[1]
	}
	compare := func(with map[string]string) (log string, status int) {
		inputs := map[string]string{"token": "the-token", "runtime": "local", "trials": "6"}
		maps.Copy(inputs, with)
		step := action.Runs.Steps[2]
		var stepEnv []string
		for name, expression := range step.Env {
			input := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
			value, given := inputs[input]
			if Expect(action.Inputs).To(HaveKey(input)); !given {
				value = action.Inputs[input].Default
			}
			stepEnv = append(stepEnv, name+"="+value)
		}
		return shell(workspace, `: >"$GITHUB_OUTPUT"; : >"$GITHUB_STEP_SUMMARY"; `+step.Run, stepEnv...)
	}

	BeforeAll(func() {
		text, err := os.ReadFile("action.yml")
		Expect(err).NotTo(HaveOccurred())
		Expect(yaml.Unmarshal(text, &action)).To(Succeed())
		temp = GinkgoT().TempDir()
		workspace = filepath.Join(temp, "workspace")
		here, _ := os.Getwd()
		env = []string{
			"RUNNER_TEMP=" + temp, "GITHUB_ACTION_PATH=" + here, "GITHUB_REPOSITORY=o/r", "GITHUB_EVENT_PATH=" + temp + "/event",
			"GITHUB_OUTPUT=" + temp + "/output", "GITHUB_STEP_SUMMARY=" + temp + "/summary",
		}
		// The base has moved on since the branch left it, and the checkout is shallow.
		_, status := shell(temp, action.Runs.Steps[1].Run+`
			git() { command git -c user.name=test -c user.email=test@localhost -c init.defaultBranch=main "$@"; }
			app() { printf '%s\n' "echo ::error::forged; trap 'exit $1' TERM; : >ready; while true; do sleep 0.01; done" >app.sh; git add .; git commit -qm "$1"; }
			git init -q origin; cd origin
			printf '%s\n' 'target: {command: sh app.sh, build: "test -z $INPUT_TOKEN"}' 'ready: ready' 'expect: {exit: 0}' >racewindow.yaml
			app 1; git branch fix; app 0
			echo "{\"pull_request\": {\"number\": 7, \"base\": {\"sha\": \"$(git rev-parse main)\"}}}" >../event
			git checkout -q fix; app 00; git clone -q --depth=1 "file://$PWD" ../workspace`)
		Expect(status).To(BeZero())
	})

	BeforeEach(func() {
		api = &commentsAPI{}
		server := httptest.NewServer(api)
		DeferCleanup(server.Close)
		env = append(env, "GITHUB_API_URL="+server.URL)
	})

	It("take inputs through the environment only", func() {
		Expect(action.Runs.Steps).To(HaveEach(HaveField("Run", Not(ContainSubstring("${{")))))
	})

	It("compare with the merge base, and keep one comment, past other pages and a rate limit", func() {
		for id := range int64(150) {
			api.comments = append(api.comments, comment{id + 1, "chat", user{Login: "a-person"}})
		}
		log, status := compare(map[string]string{"require": "fixed"})
		Expect(status).To(BeZero())
		Expect([]string{output("verdict"), output("change")}).To(Equal([]string{"held", "fixed"}))
		Expect(filepath.Join(output("dir"), "report.html")).To(BeARegularFile())
		Expect(read("summary")).To(ContainSubstring("**fixed**"))
		Expect(regexp.MustCompile(`(?m)^\s*::.*`).FindAllString(log, -1)).To(ConsistOf(HavePrefix("::notice title=racewindow,file=racewindow.yaml::fixed")))
		Expect(api.comments).To(HaveLen(151))

		pasted := api.comments[150].Body
		api.comments[0].Body, api.rateLimited = pasted, 2
		compare(map[string]string{"before": "HEAD"})
		Expect(api.comments).To(HaveLen(151))
		Expect(api.comments[0].Body).To(Equal(pasted))
		Expect(api.comments[150].Body).To(ContainSubstring("**clean**"))
	})

	It("pass and fail as they should on a read-only token, or a spent rate limit", func() {
		api.readOnly = true
		log, status := compare(nil)
		Expect(status).To(BeZero())
		Expect(log).To(ContainSubstring("::notice title=racewindow::No comment was posted"))
		api.rateLimited = 99
		log, status = compare(map[string]string{"before": "HEAD", "after": "HEAD~1"})
		Expect(status).To(Equal(1))
		Expect(log).To(And(ContainSubstring("::error title=exit violated in 6 of 6,file=racewindow.yaml::"), ContainSubstring("rate limit is used up")))
		Expect(api.comments).To(BeEmpty())
	})

	It("run shards, and merge them", func() {
		shards := GinkgoT().TempDir()
		for i := range 2 {
			_, status := compare(map[string]string{"shard": fmt.Sprintf("%d/2", i+1), "require": "fixed"})
			Expect(status).To(BeZero())
			Expect(os.CopyFS(filepath.Join(shards, strconv.Itoa(i)), os.DirFS(output("dir")))).To(Succeed())
			_, status = compare(map[string]string{"merge": shards, "require": "fixed", "comment": "false"})
			Expect(status).To(Equal(1-i), "the first shard alone must not pass")
		}
		Expect(api.comments).To(BeEmpty())
	})

	It("refuse bad input in one escaped annotation", func() {
		log, status := compare(map[string]string{"scenario": "$(touch x)%\n::warning::y"})
		Expect(status).To(Equal(2))
		Expect(log).To(MatchRegexp(`^::error title=racewindow::[^\n]*\$\(touch x\)%25%0A[^\n]*\n$`))
	})
})
