package symbols_test

import (
	"archive/zip"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/toolchains"
)

// Their names are the same however the program is built.
var (
	shopMain  = source{"go/shop/cmd/shop/main.go", "cmd/shop/main.go"}
	shopCgo   = source{"go/shop/cmd/shop/scale.go", "cmd/shop/scale.go"}
	shopC     = source{"go/shop/cmd/shop/scale.c", "cmd/shop/scale.c"}
	shopStock = source{"go/shop/stock/stock.go", "stock/stock.go"}
	queueFile = source{"go/queue/queue.go", "example.com/Queue@v1.2.3/queue.go"}
)

// goBuild is one way to build the program in testdata/go.
type goBuild struct {
	release string // such as go1.20.14, if it is not the one at hand
	arch    string
	cgo     bool
	prepare []string // a go command to run first
	flags   []string
}

// build returns the path of the program, which lies in the root of its module.
func (b goBuild) build() string {
	GinkgoHelper()
	folder := copyOf("go")
	tool := "go"
	if b.release != "" {
		goroot := run(folder, "env", "GOTOOLCHAIN="+b.release, "go", "env", "GOROOT")
		tool = filepath.Join(lastLine(goroot), "bin", "go")
	}
	cgo := "0"
	if b.cgo {
		need("gcc")
		cgo = "1"
	}
	command := []string{
		"GOPROXY=file://" + publishQueue(folder), "GOMODCACHE=" + filepath.Join(folder, "cache"),
		"GOSUMDB=off", "GOPRIVATE=", "GONOPROXY=", "GOWORK=off", "GOROOT=", "GOTOOLCHAIN=local",
		"GOFLAGS=-modcacherw -buildvcs=false", "GOARCH=" + b.arch, "CGO_ENABLED=" + cgo, tool,
	}
	root := filepath.Join(folder, "shop")
	goTool := func(args ...string) { run(root, "env", slices.Concat(command, args)...) }
	goTool("mod", "download", "example.com/Queue")
	if b.prepare != nil {
		goTool(b.prepare...)
	}
	goTool(slices.Concat([]string{"build", "-o", "program"}, b.flags, []string{"./cmd/shop"})...)
	return filepath.Join(root, "program")
}

// publishQueue puts the dependency into a folder that serves as a module proxy.
func publishQueue(folder string) (proxy string) {
	GinkgoHelper()
	proxy = filepath.Join(folder, "proxy")
	versions := filepath.Join(proxy, "example.com/!queue/@v")
	Expect(os.MkdirAll(versions, 0o755)).To(Succeed())
	read := func(name string) []byte { return must(os.ReadFile(filepath.Join(folder, "queue", name))) }
	release := filepath.Join(versions, "v1.2.3")
	Expect(os.WriteFile(release+".info", []byte(`{"Version": "v1.2.3"}`), 0o644)).To(Succeed())
	Expect(os.WriteFile(release+".mod", read("go.mod"), 0o644)).To(Succeed())

	file := must(os.Create(release + ".zip"))
	defer file.Close()
	archive := zip.NewWriter(file)
	for _, name := range []string{"go.mod", "queue.go"} {
		must(must(archive.Create("example.com/Queue@v1.2.3/" + name)).Write(read(name)))
	}
	Expect(archive.Close()).To(Succeed())
	return proxy
}

// expectShop checks what holds for every build of the program.
func expectShop(binary string) (*symbols.Module, *symbols.Table) {
	GinkgoHelper()
	module := open(binary)
	Expect(module.Kind()).To(Equal(symbols.Go))
	table := must(module.Lines())
	expectConsistent(module, table)

	By("giving a function's statements, and not its declaration")
	callOne := shopMain.at("call one", "main.work")
	callTwo := shopMain.at("call two", "main.work")
	work := locationsOf(table.Function("main.work"))
	Expect(work).To(ContainElement(shopMain.at("between", "main.work")))
	Expect(work).NotTo(ContainElement(shopMain.at("work", "main.work")))
	Expect(lineAt(table, shopMain.at("close", "main.main.func1")).Origin).To(Equal(probes.Own))

	By("finding each copy of an inlined line")
	bump := lineAt(table, shopStock.at("bump", "example.com/shop/stock.Bump"))
	Expect(stacksAt(module, bump)).To(Equal([][]probes.Location{{bump.Location, callOne}, {bump.Location, callTwo}}))

	By("giving all instances of a generic function one name")
	const put = "example.com/shop/stock.(*Shelf[...]).Put"
	Expect(lineAt(table, shopStock.at("put", put)).Addresses).To(HaveLen(2))
	Expect(lineAt(table, shopStock.at("lock", put)).Addresses).To(HaveLen(2))

	By("telling a dependency from the standard library")
	Expect(lineAt(table, queueFile.at("send", "example.com/Queue.Push")).Origin).To(Equal(probes.Dependency))
	Expect([]string{shopMain.name, shopCgo.name, shopC.name, shopStock.name, queueFile.name}).To(ContainElements(filesOf(table)))
	Expect(module.Frames(addressOf(module, "runtime.main"))).To(HaveExactElements(And(
		HaveField("File", "runtime/proc.go"), HaveField("Origin", probes.Standard))))
	return module, table
}

// expectAsOthers holds a build that is not stripped against debug/gosym and objdump.
func expectAsOthers(binary string, module *symbols.Module, table *symbols.Table) {
	GinkgoHelper()
	other := readWithGosym(binary)
	expectAsGosym(other, module, table)
	// Another machine's objdump is not a part of an ordinary installation.
	file, _ := module.ELF()
	if file.Machine != hostMachine() && !slices.Contains(CurrentSpecReport().Labels(), toolchains.Label) {
		return
	}
	addresses := addressesOf(table)
	expectInstructions(binary, table,
		fmt.Sprint("--start-address=", other.PCToFunc(slices.Min(addresses)).Entry),
		fmt.Sprint("--stop-address=", other.PCToFunc(slices.Max(addresses)).End))
}

func expectBuild(build goBuild) {
	GinkgoHelper()
	binary := build.build()
	module, table := expectShop(binary)
	isC := func(line symbols.Line) bool { return line.File == shopC.name }
	ofGo := &symbols.Table{Lines: slices.DeleteFunc(slices.Clone(table.Lines), isC)}
	expectAsOthers(binary, module, ofGo)
	Expect(table.Lacks).To(BeEmpty())
	if slices.Contains(build.flags, "-trimpath") {
		Expect(table.Root).To(BeEmpty())
	} else {
		Expect(table.Root).To(Equal(filepath.Dir(binary)))
	}
	if build.cgo {
		Expect(lineAt(table, shopCgo.at("call C", "main.init.0")).Origin).To(Equal(probes.Own))
		Expect(stackAt(module, addressOf(module, "weigh"))).To(HaveExactElements(shopC.at("weigh", "weigh")))
		Expect(lineAt(table, shopC.at("weigh", "weigh")).Origin).To(Equal(probes.Own))
	}

	By("reading the same with no section headers, and so no symbols")
	Expect(must(open(withoutSectionHeaders(binary)).Lines()).Lines).To(Equal(ofGo.Lines))
}

func otherArch() string {
	if runtime.GOARCH == "arm64" {
		return "amd64"
	}
	return "arm64"
}

var (
	vendor  = []string{"mod", "vendor"}
	replace = []string{"mod", "edit", "-replace=example.com/Queue=../queue"}
)

var _ = Describe("The lines of a Go program", func() {
	DescribeTable("are read", expectBuild,
		Entry("from a plain build", goBuild{}),
		Entry("with a vendored dependency", goBuild{prepare: vendor}),
		Entry("with a dependency in a folder", goBuild{prepare: replace}),
		Entry("with cgo, position-independent",
			goBuild{cgo: true, flags: []string{"-buildmode=pie", "-ldflags=-linkmode=external"}}),
		Entry("for another machine, trimmed", goBuild{arch: otherArch(), flags: []string{"-trimpath"}}),
	)

	It("outlive stripping", func() {
		module, _ := expectShop(goBuild{flags: []string{"-ldflags=-s -w"}}.build())
		file, _ := module.ELF()
		Expect(file.Section(".symtab")).To(BeNil())
	})

	for _, release := range toolchains.Releases {
		Describe("of "+cmp.Or(release, runtime.Version()), Label(toolchains.Label), func() {
			DescribeTable("are read",
				func(build goBuild) {
					build.release = release
					expectBuild(build)
					build.flags = append(slices.Clone(build.flags), "-ldflags=-s -w")
					expectShop(build.build())
				},
				Entry("from a plain build", goBuild{}),
				Entry("position-independent", goBuild{flags: []string{"-buildmode=pie"}}),
				Entry("with cgo", goBuild{cgo: true}),
				Entry("with cgo, position-independent", goBuild{cgo: true, flags: []string{"-buildmode=pie"}}),
				Entry("for another machine, trimmed and vendored",
					goBuild{arch: otherArch(), prepare: vendor, flags: []string{"-trimpath"}}),
			)
		})
	}
})
