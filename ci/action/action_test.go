package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/reports"
)

// history makes the origin. Its first commit breaks the scenario; main mends that, and so does fix.
const history = `
	app() { printf '%s\n' "echo ::error::forged; trap 'exit $1' TERM; : >ready; while true; do sleep 0.01; done" >app.sh; git add .; git commit -qm "$1"; }
	docs() { git checkout -qb "$1" "$2"; echo words >README; git add .; git commit -qm docs; }
	git init -q -b main origin; cd origin
	printf '%s\n' 'target: {command: sh app.sh, build: "test -z $INPUT_TOKEN"}' 'ready: ready' 'expect: {exit: 0}' >racewindow.yaml
	app 1; git branch broken; git tag -am first v1
	app 0; git branch mended
	git commit -q --allow-empty -m later
	git checkout -qb fix broken; app 00
	git checkout -qb breaks main; app 2
	docs docs broken
	docs docs-rebased mended
	git checkout -qb docs-merged mended; git merge -q --no-edit docs
	git checkout -qb adds main; mkdir new; cp app.sh racewindow.yaml new; git add .; git commit -qm new
	git checkout -qb wraps main; printf '%s\n' '#!/bin/sh' 'sh app.sh' 'echo over' >start.sh
	printf '%s\n' 'target: {command: sh start.sh}' 'ready: ready' >racewindow.yaml; git add .; git commit -qm wraps
	git checkout -q main`

func pullRequestOf(head, base string) string {
	return fmt.Sprintf(`{"pull_request": {"number": 7, "head": {"sha": "$(at %s)"}, "base": {"ref": "main", "sha": "$(at %s)"}}}`, head, base)
}

func pushAfter(commit string) string {
	return fmt.Sprintf(`{"before": %q, "repository": {"default_branch": "main"}}`, commit)
}

var _ = Describe("The Action's steps", Ordered, ContinueOnFailure, func() {
	var (
		j   *job
		api *commentsAPI
	)

	BeforeAll(func() {
		j = newJob()
		// The job's settings would break the build, or make it for another system.
		j.must(j.step("build").Run, "GOFLAGS=-mod=vendor", "GOOS=windows", "GOWORK=/none/go.work")
		Expect(j.output("done")).To(Equal("true"))
		j.must(history)
	})

	BeforeEach(func() {
		api = &commentsAPI{}
		server := httptest.NewServer(api)
		DeferCleanup(server.Close)
		j.env = append(j.env, "GITHUB_API_URL="+server.URL)
		j.begin("pull_request", "fix", pullRequestOf("fix", "main"))
	})

	It("take inputs through the environment only", func() {
		Expect(j.action.Runs.Steps).To(HaveEach(HaveField("Run", Not(ContainSubstring("${{")))))
	})

	It("compare with the merge base, and keep one comment, past other pages and a rate limit", func() {
		for id := range int64(150) {
			api.comments = append(api.comments, comment{id + 1, "chat", user{Login: "a-person"}})
		}
		log, status := j.compare(map[string]string{"require": "fixed"})
		Expect(status).To(BeZero())
		Expect([]string{j.output("verdict"), j.output("change")}).To(Equal([]string{"held", "fixed"}))
		Expect(filepath.Join(j.output("dir"), "report.html")).To(BeARegularFile())
		Expect(j.must("cat summary")).To(ContainSubstring("**fixed**"))
		Expect(regexp.MustCompile(`(?m)^\s*::.*`).FindAllString(log, -1)).To(ConsistOf(HavePrefix("::notice title=racewindow,file=racewindow.yaml::fixed")))
		Expect(api.comments).To(HaveLen(151))

		pasted := api.comments[150].Body
		api.comments[0].Body, api.rateLimited = pasted, 2
		j.compare(map[string]string{"before": "HEAD"})
		Expect(api.comments).To(HaveLen(151))
		Expect(api.comments[0].Body).To(Equal(pasted))
		Expect(api.comments[150].Body).To(ContainSubstring("**clean**"))
	})

	It("pass and fail as they should on a read-only token, or a spent rate limit", func() {
		api.readOnly = true
		log, status := j.compare(nil)
		Expect(status).To(BeZero())
		Expect(log).To(ContainSubstring("::notice title=racewindow::No comment was posted"))
		api.rateLimited = 99
		log, status = j.compare(map[string]string{"before": "HEAD", "after": "HEAD~1"})
		Expect(status).To(Equal(1))
		Expect(log).To(And(ContainSubstring("::error title=exit violated in 6 of 6,file=racewindow.yaml::"), ContainSubstring("rate limit is used up")))
		Expect(api.comments).To(BeEmpty())
	})

	DescribeTable("credit a change with no fix but its own", func(eventName, branch, event, base, change string) {
		j.begin(eventName, branch, event)
		log, status := j.compare(nil)
		Expect(status).To(BeZero(), log)
		Expect(j.output("change")).To(Equal(change))
		summary, err := reports.Open(j.output("dir"))
		Expect(err).NotTo(HaveOccurred())
		Expect(summary.Run.Sides[0].Commit).To(Equal(j.must("git -C origin rev-parse " + base)))
	},
		Entry("in a merge commit, though the event's base lags", "pull_request", "docs-merged", pullRequestOf("docs", "broken"), "mended", "clean"),
		Entry("in a branch that is ahead of the event's base", "pull_request", "docs-rebased", pullRequestOf("docs-rebased", "broken"), "mended", "clean"),
		Entry("in the head, on pull_request_target", "pull_request_target", "fix", pullRequestOf("fix", "main"), "broken", "fixed"),
		Entry("in a merge queue", "merge_group", "docs-merged", `{"merge_group": {"base_sha": "$(at mended)"}}`, "mended", "clean"),
		Entry("in a push", "push", "main", pushAfter("$(at broken)"), "broken", "fixed"),
		Entry("in a branch's first push", "push", "fix", pushAfter(strings.Repeat("0", 40)), "broken", "fixed"),
		Entry("in a forced push, whose last commit is gone", "push", "docs-rebased", pushAfter(strings.Repeat("1", 40)), "mended", "clean"),
		Entry("in a repository's first push", "push", "main", pushAfter(strings.Repeat("0", 40)), "main", "clean"),
	)

	DescribeTable("refuse to judge a pull request by its base", func(eventName, after, advice string) {
		j.begin(eventName, "main", pullRequestOf("breaks", "main"))
		log, status := j.compare(map[string]string{"after": after, "before": "HEAD"})
		Expect(status).To(Equal(2))
		Expect(log).To(And(ContainSubstring("lacks the pull request's last commit"), ContainSubstring(advice)))
		Expect(api.comments).To(BeEmpty())
	},
		Entry("on pull_request_target", "pull_request_target", "", "Use pull_request"),
		Entry("there, in a folder", "pull_request_target", "./", "Use pull_request"),
		Entry("there, by a ref", "pull_request_target", "git:HEAD", "Use pull_request"),
		Entry("in a checkout of another ref", "pull_request", "", "actions/checkout"),
	)

	DescribeTable("refuse to judge a commit by a checkout of another", func(eventName, event string) {
		j.begin(eventName, "breaks", event)
		j.must("git -C workspace fetch -q --depth=1 origin main; git -C workspace checkout -q FETCH_HEAD")
		log, status := j.compare(nil)
		Expect(status).To(Equal(2))
		Expect(log).To(ContainSubstring("lacks the commit of this " + eventName))
	},
		Entry("in a push", "push", pushAfter("$(at main)")),
		Entry("in a merge queue", "merge_group", `{"merge_group": {"base_sha": "$(at main)"}}`),
	)

	DescribeTable("fetch a ref that the checkout lacks", func(before string) {
		j.begin("workflow_dispatch", "docs-rebased", "{}")
		log, status := j.compare(map[string]string{"before": before, "trials": "1"})
		Expect(status).To(BeZero(), log)
		Expect(reports.Open(j.output("dir"))).To(HaveField("Run.Sides", ContainElement(HaveField("Commit", j.must("git -C origin rev-parse broken")))))
		Expect(j.must("git -C workspace for-each-ref --format='%(refname:short)'")).To(Equal("docs-rebased\norigin/docs-rebased"))
	},
		Entry(nil, "origin/broken"), Entry(nil, "v1"), Entry(nil, "HEAD~2"), Entry(nil, "git:mended^"),
	)

	It("find the base past a commit that the job made", func() {
		j.begin("pull_request", "docs-merged", pullRequestOf("docs", "broken"))
		j.must("git -C workspace commit -q --allow-empty -m generated")
		log, status := j.compare(nil)
		Expect(status).To(BeZero(), log)
		Expect(j.output("change")).To(Equal("clean"))
	})

	It("judge a pull request that adds the program", func() {
		j.begin("pull_request", "adds", pullRequestOf("adds", "main"))
		log, status := j.compare(map[string]string{"scenario": "new/racewindow.yaml"})
		Expect(status).To(BeZero(), log)
		Expect(log).To(And(ContainSubstring("folder is new"), ContainSubstring("Both sides are commit")))
	})

	It("comment for a fork from a second workflow, on the pull request that ends at the run's commit", func() {
		api.readOnly = true
		j.compare(nil)
		stored := j.output("dir")
		j.must(`echo "forged by the fork" | tee "$DIR"/*.md
			sed -i 's/"kind":/"require": "\\r@someone\\n\\n<img>", &/' "$DIR/run.json"`, "DIR="+stored)

		api.readOnly = false
		j.begin("workflow_run", "main",
			`{"workflow_run": {"head_sha": "$(at fix)", "head_branch": "fix", "head_repository": {"owner": {"login": "fork"}}}}`)
		api.forkHead = j.must("git -C origin rev-parse breaks")
		log, status := j.compare(map[string]string{"post": stored})
		Expect(status).To(BeZero())
		Expect(log).To(ContainSubstring("No comment was posted"))
		Expect(api.comments).To(BeEmpty())

		api.forkHead = j.must("git -C origin rev-parse fix")
		for range 2 {
			log, status = j.compare(map[string]string{"post": stored})
			Expect(status).To(BeZero())
			Expect(log).To(BeEmpty())
		}
		Expect(api.comments).To(ConsistOf(HaveField("Body",
			And(ContainSubstring("**fixed**"), ContainSubstring(api.forkHead), Not(ContainSubstring("forged by"))))))
		_, block, _ := strings.Cut(strings.TrimSpace(api.comments[0].Body), "\n\n")
		Expect(block).To(And(ContainSubstring("@someone"), Not(ContainSubstring("\r"))))
		Expect(strings.Split(block, "\n")).To(HaveEach(HavePrefix("    ")))
	})

	It("audit a checkout in one comment, with the fault on its line", func() {
		j.begin("pull_request", "wraps", pullRequestOf("wraps", "main"))
		log, status := j.compare(map[string]string{"audit": "true", "trials": "", "budget": "8s"})
		Expect(status).To(Equal(1), log)
		Expect(j.output("verdict")).To(Equal("violated"))
		Expect(log).To(MatchRegexp(`(?m)^::error title=stop,file=start.sh,line=2::.*exec sh app.sh$`))
		Expect(api.comments).To(ConsistOf(HaveField("Body", ContainSubstring("start.sh:2"))))

		log, status = j.compare(map[string]string{"audit": "true"})
		Expect(status).To(Equal(2))
		Expect(log).To(ContainSubstring("the input trials is for a comparison"))
	})

	It("leave the job its Go", func() {
		for _, s := range j.action.Runs.Steps {
			if strings.HasPrefix(s.Uses, "actions/setup-go") {
				Expect(s.If).To(Equal("steps.build.outputs.done != 'true'"))
			}
		}
		j.must(`mkdir -p old; printf '#!/bin/sh\necho go version go1.20.1 linux/amd64\n' >old/go; chmod +x old/go; : >output`)
		oldGo := "PATH=" + j.temp + "/old:" + os.Getenv("PATH")
		j.must(j.step("build").Run, oldGo, "RUNNER_TOOL_CACHE=")
		Expect(j.output("done")).To(BeEmpty())
		j.must(j.step("build-again").Run, "OLD_GO="+j.output("old-go"))
		Expect(j.must("cat path")).To(Equal(j.temp + "/old"))

		j.env = append(j.env, oldGo) // which could not compile a probe
		_, status := j.compare(nil)
		Expect(status).To(BeZero())
		j.env = j.env[:len(j.env)-1]
	})

	It("run shards, and merge them", func() {
		shards := GinkgoT().TempDir()
		for i := range 2 {
			_, status := j.compare(map[string]string{"shard": fmt.Sprintf("%d/2", i+1), "require": "fixed"})
			Expect(status).To(BeZero())
			Expect(os.CopyFS(filepath.Join(shards, strconv.Itoa(i)), os.DirFS(j.output("dir")))).To(Succeed())
			_, status = j.compare(map[string]string{"merge": shards, "require": "fixed", "comment": "false"})
			Expect(status).To(Equal(1-i), "the first shard alone must not pass")
		}
		Expect(api.comments).To(BeEmpty())
	})

	It("refuse bad input in one escaped annotation", func() {
		log, status := j.compare(map[string]string{"scenario": "$(touch x)%\n::warning::y"})
		Expect(status).To(Equal(2))
		Expect(log).To(MatchRegexp(`^::error title=racewindow::[^\n]*\$\(touch x\)%25%0A[^\n]*\n$`))
	})
})
