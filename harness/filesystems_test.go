package harness_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/harness/internal/asuser"
)

// These specs set the model of a power cut against ext4 and XFS.

// stock makes the files that each program begins with, and listing tells a state of them in one line.
const (
	stock   = `seq 3000 >old; seq 5 >other; mkdir box; echo 1 >box/in`
	listing = `find . -mindepth 1 | sort | sed 's/sed....../sedTEMP/' | while read -r name; do ` +
		`if [ -f "$name" ]; then printf '%s=%s ' "$name" "$(gzip -cdf <"$name" 2>/dev/null | cksum)"; else printf '%s ' "$name"; fi; done`
)

// cutForReal runs a program on a file system of its own, and shuts that down with nothing flushed: at once, and
// after the sync of another file has committed the journal. It prints what each cut leaves.
const cutForReal = `
image=$1/image top=$1/top type=$2 options=$3
mkdir "$top"; truncate -s 300M "$image"; "mkfs.$type" -q "$image"
for then in : 'echo 1 >../commit; sync ../commit'; do
	mount -o "loop$options" "$image" "$top"
	rm -rf "$top/data" "$top/commit"; mkdir "$top/data"
	(cd "$top/data"; sh -ec "$4"; sync -f .; sh -ec "$5"; sh -ec "$then")
	xfs_io -x -c shutdown "$top"; umount "$top"
	mount -o loop "$image" "$top"; (cd "$top/data"; sh -c "$6"; echo); umount "$top"
done`

func statesOn(fileSystem, program string) (states []string) {
	options := map[string]string{"ext4": ",commit=600"}[fileSystem] // so that no timer commits it
	command := []string{"env", "PATH=" + asuser.Path, "unshare", "--mount", "sh", "-ec", cutForReal, "sh", GinkgoT().TempDir(), fileSystem, options, stock, program, listing}
	if os.Getuid() != 0 {
		command = slices.Insert(command, 0, "sudo", "-n")
	}
	for state := range strings.Lines(asuser.Sh("/", `exec "$@"`, command...)) {
		states = append(states, strings.TrimSpace(state))
	}
	return states
}

// statesInModel returns those of the cuts at the program's end.
func statesInModel(program string) (states []string) {
	p := asuser.New(asuser.Files{"s.yaml": "target: {command: sh -e ../steps, cwd: data, finishes: true}\nexpect: {intact: [], check: sh ../list >&2}", "steps": program, "list": listing})
	Expect(os.Mkdir(p.Path("data"), 0o755)).To(Succeed())
	asuser.Sh(p.Path("data"), stock)
	for _, trial := range run(p, "local", 13, "--as", "power-cut").Trials() {
		if trial.AtEnd {
			states = append(states, strings.TrimSpace(trial.Check.Stderr))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(states)))
}

// stateWithNoCut is what the program means to leave.
func stateWithNoCut(program string) string {
	return asuser.Sh(filepath.Clean(GinkgoT().TempDir()), stock+"\n"+program+"\n"+listing)
}

func mapping(steps string) string {
	return `python3 -c 'import mmap, os; m = mmap.mmap(os.open("old", os.O_RDWR), 0); m[:3] = b"new"; ` + steps + `'`
}

var _ = Describe("The model of a power cut", func() {
	BeforeEach(func() { asuser.Need("root", "mkfs.ext4", "mkfs.xfs", "xfs_io", "python3") })

	DescribeTable("has each state that ext4 and XFS leave of a program that does not sync", func(program string) {
		ours, meant := statesInModel(program), stateWithNoCut(program)
		seen := slices.Concat(statesOn("ext4", program), statesOn("xfs", program))
		Expect(seen).To(And(HaveLen(4), HaveEach(BeElementOf(ours))))
		Expect(seen).To(ContainElement(Not(Equal(meant))), "the real cuts must lose something")
		Expect(ours).To(ContainElement(meant))
	},
		Entry("a rename over an old file", "seq 9000 >new; mv new old"),
		Entry("a rename to a new name", "seq 9000 >new; mv new newer"),
		Entry("sed -i", "sed -i s/1/x/ old"),
		Entry("gzip", "gzip old"),
		Entry("an append", "seq 2000 >>old"),
		Entry("a write in place", "printf new | dd of=old conv=notrunc status=none"),
		Entry("a store through a mapping", mapping("")),
		Entry("a rename whose folder is not synced", "seq 9000 >new; sync new; mv new old"),
		Entry("a folder that is moved, and one that is removed", "mkdir a; mv other a; mv a b; rm -r box"),
		Entry("a link in place of a rename", "seq 9000 >new; ln new newer; rm new"),
	)

	DescribeTable("has only the meant state, as they do, of a program that syncs", func(program string) {
		meant := stateWithNoCut(program)
		Expect(statesInModel(program)).To(ConsistOf(meant))
		Expect(slices.Concat(statesOn("ext4", program), statesOn("xfs", program))).To(And(HaveLen(4), HaveEach(meant)))
	},
		Entry("a file, and then its folder", "seq 9000 >new; sync new; mv new old; sync ."),
		Entry("a new file in a new folder, by itself", "mkdir a; seq 9000 >a/new; sync a/new"),
		Entry("by fdatasync", "seq 2000 >>old; sync -d old"),
		Entry("by O_SYNC", "seq 2000 | dd of=old oflag=append,sync conv=notrunc status=none"),
		Entry("by msync", mapping("m.flush()")),
		Entry("by syncfs", "gzip old; rm -r box; sync -f ."),
	)
})
