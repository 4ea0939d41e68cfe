package harness_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	"github.com/racewindow/racewindow/scenarios"
)

// Each racewindow command in a ```sh block is run, with few trials, in a copy of
// the examples. A comment that ends in "exit N" gives its status, and one that begins with
// "breaks RULE" the one rule that it must find broken.
var _ = Describe("The manual's page", long, func() {
	blocks := regexp.MustCompile("(?s)```(sh|yaml)\n(.*?)```")
	command := regexp.MustCompile(`(?m)^((?:racewindow|make race-window).*?)(?: +# (?:breaks (\w+))?.*?(?:exit (\d))?)?$`)
	withTrials := regexp.MustCompile(`^racewindow (run|compare|replay|doctor|demo)`)
	pages, _ := filepath.Glob(asuser.Root() + "/docs/*.md") // the pattern is valid

	tryOut := func(page string, isWanted func(typed string) bool) {
		p := checkout()
		p.Dir = p.Tmp
		p.Env = append(p.Env, "N=3", p.Env[0]+":"+asuser.Home)
		asuser.Sh(asuser.Root(), `cp -r fixtures scenarios Makefile "$1"; mkdir "$1/bin"; ln -s "$2/racewindow" "$1/bin"`, p.Dir, asuser.Home)
		for _, block := range blocks.FindAllStringSubmatch(string(asuser.Must(os.ReadFile(page))), -1) {
			if block[1] == "yaml" && strings.Contains("\n"+block[2], "\ntarget:") {
				Expect(scenarios.Parse(page, []byte(block[2]))).Error().NotTo(HaveOccurred())
			}
			for _, line := range command.FindAllStringSubmatch(block[2], -1) {
				typed := strings.Replace(line[1], "make ", "make -o build ", 1)
				if !isWanted(typed) {
					continue
				} else if !strings.Contains(typed, " -n ") {
					typed = withTrials.ReplaceAllString(typed, "$0 -n 3")
				}
				result := p.Finish(asuser.Start(p.Program("sh", "-c", typed)))
				Expect(strconv.Itoa(result.Status)).To(Equal(cmp.Or(line[3], "0")), typed)
				if rule := line[2]; rule != "" {
					Expect(rulesBroken(result.Summary())).To(ConsistOf(rule), typed)
				}
			}
		}
	}
	isSlow := regexp.MustCompile(`^racewindow sweep .*-job\.yaml`).MatchString // each trial starts Redis

	tutorial := asuser.Root() + "/docs/tutorial.md"
	It("tutorial.md can be followed from an empty folder", Label("slow"), func() {
		steps := regexp.MustCompile("(?s)this as `([^`]+)`:\n\n```\\w+\n(.*?)```|```sh\n(.*?)(?: +# exit (\\d))?\n```")
		p := asuser.New(nil)
		p.Env = append(p.Env, "EMAIL=a@example.com", "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a")
		for _, step := range steps.FindAllStringSubmatch(string(asuser.Must(os.ReadFile(tutorial))), -1) {
			if file, typed := step[1], step[3]; file != "" {
				p.Write(asuser.Files{file: step[2]})
			} else {
				Expect(strconv.Itoa(p.Finish(asuser.Start(p.Program("sh", "-ec", typed))).Status)).To(Equal(cmp.Or(step[4], "0")), typed)
			}
		}
	})

	for _, page := range append(slices.DeleteFunc(pages, func(page string) bool { return page == tutorial }), asuser.Root()+"/README.md") {
		It(filepath.Base(page)+" has commands that work, and scenarios that load", func() {
			tryOut(page, func(typed string) bool { return !isSlow(typed) })
		})
	}
	It("recipes.md has slow commands that work", Label("slow"), func() { tryOut(asuser.Root()+"/docs/recipes.md", isSlow) })
})
