package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
	. "github.com/racewindow/racewindow/harness/matchers"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/reports"
)

const git = `git() { command git -c user.name=test -c user.email=test@localhost -c init.defaultBranch=main "$@"; }` + "\n"

var _ = Describe("A comparison", asuser.Raced, func() {
	var p *asuser.Project
	compare := func(more ...string) asuser.Result {
		return p.Run(append([]string{"compare", "app/s.yaml", "--runtime", "local", "-n", "6"}, more...)...)
	}
	exiting := func(status int) string {
		return fmt.Sprintf("cat deps/lib built; pwd; trap 'exit %d' TERM%s", status, idle)
	}

	BeforeEach(func() {
		p = asuser.New(asuser.Files{
			"app/app.sh": exiting(1), "app/package-lock.json": "1", "app/deps/lib": "shared\n", ".gitignore": "deps\n", ".gitattributes": "app.sh export-ignore\n",
			"app/s.yaml": "target: {command: bash app.sh, shared: [deps], build: 'grep -o \"exit .\" app.sh >built'}\nready: ready\nexpect: {exit: 0}",
		})
		asuser.Sh(p.Dir, git+"git init -q; git add .; git commit -qm broken; echo stashed >>app/app.sh; git stash -q")
		p.Write(asuser.Files{"app/app.sh": exiting(0)})
	})

	It("takes a git ref against the working tree, builds each apart, and touches nothing", func() {
		const state = `find . -path ./.racewindow -prune -o -type f -exec stat -c '%n %s %y' {} + | sort`
		head, before := asuser.Sh(p.Dir, "git rev-parse HEAD"), asuser.Sh(p.Dir, state)
		result := compare("--before", "main", "--require", "fixed")
		summary := result.Summary()
		Expect(result.Status).To(BeZero())
		Expect(summary).To(BeFixed())
		Expect(asuser.Sh(p.Dir, state)).To(Equal(before))
		Expect(result.Outputs()).To(ContainElements("shared\nexit 1\n"+p.Path("app"), "shared\nexit 0\n"+p.Path("app")))
		sides := summary.Run.Sides
		Expect(sides).To(HaveExactElements(
			store.Side{Name: "before", Source: "main", Commit: head, Digest: sides[0].Digest},
			store.Side{Name: "after", Commit: head, Dirty: true, Digest: sides[1].Digest}))
		Expect(sides[0].Digest).NotTo(Equal(sides[1].Digest))
		Expect(summary.Run.Command).To(HaveSuffix(fmt.Sprint("--seed ", summary.Run.Seed)))
		Expect(summary.Warnings).To(BeEmpty())
	})

	It("interleaves the sides in seeded, balanced order, with the same delays", func() {
		plan := func(seed string) (order []string, delays []time.Duration) {
			for _, trial := range compare("--before", "main", "--seed", seed).Trials() {
				order, delays = append(order, trial.Side), append(delays, trial.Delay)
			}
			return order, delays
		}
		order, delays := plan("7")
		firsts := map[string]int{}
		for i := 0; i < len(order); i += 2 {
			firsts[order[i]]++
			Expect(order[i+1]).NotTo(Equal(order[i]))
			Expect(delays[i+1]).To(Equal(delays[i]))
		}
		Expect(firsts).To(Equal(map[string]int{"before": 3, "after": 3}))
		sameOrder, sameDelays := plan("7")
		_, otherDelays := plan("8")
		Expect(sameOrder).To(Equal(order))
		Expect(delays).To(And(Equal(sameDelays), Not(Equal(otherDelays))))
	})

	It("exits as its after side does, or with 1 if the required change is not shown", func() {
		Expect(compare("--before", "app", "--after", "main").Status).To(Equal(1))
		Expect(compare("--before", "app").Status).To(BeZero())
		unmet := compare("--before", "app", "--require", "fixed")
		Expect(unmet.Status).To(Equal(1))
		Expect(unmet.Stdout).To(ContainSubstring("fixed was required"))
	})

	It("warns when a lockfile differs", func() {
		p.Write(asuser.Files{"app/package-lock.json": "2"})
		Expect(compare("--before", "main").Summary().Warnings).To(ConsistOf(ContainSubstring("package-lock.json differs")))
	})

	It("gives a shallow clone the fetch to run", func() {
		asuser.Sh(p.Dir, git+`git checkout -qb fix; git commit -qam fixed; git clone -q --depth=1 "file://$PWD" ../clone; cp -r app/deps ../clone/app`)
		p.Dir = p.Path("../clone")
		Expect(compare("--before", "main")).To(refusal("shallow clone", "git fetch --depth=1 origin main:main"))
		Expect(p.Finish(asuser.Start(p.Program("git", "fetch", "--depth=1", "origin", "main:main"))).Status).To(BeZero())
		Expect(compare("--before", "main").Summary()).To(BeFixed())
	})

	It("gives a ref its own submodules, and refuses one that would lack them", func() {
		p.Write(asuser.Files{"../lib/status": "1", "app/app.sh": `trap "exit $(cat lib/status)" TERM; : exit 0` + idle})
		asuser.Sh(p.Dir, git+`(cd ../lib; git init -q; git add .; git commit -qm broken)
			git -c protocol.file.allow=always submodule -q add "$PWD/../lib" app/lib; git commit -qam submodule
			cd app/lib; echo 0 >status; git commit -qam mended; cd ..; git commit -qam bumped
			git checkout -qb unknown; git update-index --cacheinfo "160000,$(git rev-parse HEAD),app/lib"; git commit -qm unknown; git checkout -q main`)
		Expect(compare("--before", "HEAD^").Summary()).To(And(BeFixed(), HaveField("Before.Endings", HaveKey("exit status 1"))))
		Expect(compare("--before", "HEAD").Summary()).To(And(ShowChange(reports.Clean), HaveField("Warnings", ConsistOf(HavePrefix("Both sides are commit")))))
		Expect(compare("--before", "unknown")).To(refusal("the submodule lib lacks the commit", "fetch origin"))
	})

	It("splits into shards that keep pairs together, and merge", func() {
		var dirs []string
		for _, shard := range []string{"1/2", "2/2"} {
			result := compare("--before", "main", "--shard", shard)
			Expect(result.Summary()).To(And(HaveField("Before.Trials", 3), HaveField("After.Trials", 3), ShowChange(reports.Unproven)))
			dirs = append(dirs, result.Dir())
		}
		Expect(reports.Open(dirs...)).To(BeFixed())
		p.Write(asuser.Files{"app/app.sh": exiting(2)})
		Expect(p.Run("report", dirs[0], compare("--before", "main", "--shard", "2/2").Dir())).To(refusal("mismatched shards", "files"))
	})

	It("never stores what it took from the caller's environment", func() {
		p = script(`echo "token $TOKEN"; : >"start-$TOKEN"; setsid sh -c 'sleep 600; :' "$TOKEN" &`+idle, `workers: {start: "start-{id}"}`)
		p.Env = []string{"API_TOKEN=hunter2hunter2"}
		result := run(p, "local", 1, "--set", "target.env.TOKEN=${API_TOKEN}")
		Expect(result.Outputs()).To(ConsistOf("token ${API_TOKEN}"))
		for _, file := range asuser.Must(filepath.Glob(result.Dir() + "/*")) {
			Expect(os.ReadFile(file)).NotTo(ContainSubstring("hunter2"), file)
		}
	})
})
