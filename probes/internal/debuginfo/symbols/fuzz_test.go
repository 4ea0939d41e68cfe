package symbols_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/mangled"
)

// maxAllocated allows for a compressed section, whose size is known to be a lie only once it has
// been read: for frames, and again for lines.
const maxAllocated = 256 << 20

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// askEverything fails if what a module says would harm a program, or takes too much memory.
// A panic or a hang fails by itself.
func askEverything(t *testing.T, content []byte) {
	before := allocated()
	module, err := symbols.FromBytes(content)
	if err != nil {
		return
	}
	module.Kind()
	module.Bias(0x1000, 0)
	for _, name := range []string{"main", "main.main"} {
		address, _ := module.Symbol(name)
		module.GoFrameSize(address)
		if len(module.Frames(address)) == 0 {
			t.Errorf("%s has no frame", name)
		}
	}
	if table, err := module.Lines(); err == nil {
		checkAddresses(t, module, table)
	}
	if used := allocated() - before; used > maxAllocated {
		t.Errorf("%d bytes took %d MiB", len(content), used>>20)
	}
}

func checkAddresses(t *testing.T, module *symbols.Module, table *symbols.Table) {
	file, _ := module.ELF()
	for index, line := range table.Lines {
		for _, address := range line.Addresses {
			hasAsCode := func(segment *elf.Prog) bool {
				return segment.Flags&elf.PF_X != 0 && address-segment.Vaddr < segment.Filesz
			}
			if !slices.ContainsFunc(file.Progs, hasAsCode) {
				t.Errorf("%s is at %#x, which is not code", line.Location, address)
			}
			if at, found := table.At(address); !found || at != index {
				t.Errorf("%#x does not lead back to %s", address, line.Location)
			}
			if len(module.Frames(address)) == 0 {
				t.Errorf("%#x has no frame", address)
			}
		}
	}
}

func FuzzGoProgram(f *testing.F) {
	f.Add(tinyGo126.bytes())
	f.Add(tinyGo{release: "go1.27.0", funcDataWord: 43}.bytes())
	f.Fuzz(askEverything)
}

// FuzzNativeProgram overwrites bytes and moves none, as that would spoil every offset in a file
// and so never reach its DWARF. Each three bytes of its input are an offset and a value.
func FuzzNativeProgram(f *testing.F) {
	var programs [][]byte
	for i, flag := range []string{"-gdwarf-4", "-gdwarf-5", "-gz"} {
		programs = append(programs, compileSeed(f, flag))
		f.Add(uint8(i), []byte{})
		f.Add(uint8(i), []byte("\x00\x05\xff\x00\x06\x01\x00\x07\x80"))
	}
	f.Fuzz(func(t *testing.T, which uint8, edits []byte) {
		content := slices.Clone(programs[int(which)%len(programs)])
		for ; len(edits) >= 3; edits = edits[3:] {
			offset := int(edits[0]) | int(edits[1])<<8
			content[offset%len(content)] = edits[2]
		}
		askEverything(t, content)
	})
}

// compileSeed returns a library of a few kilobytes, with no padding.
func compileSeed(f *testing.F, flag string) []byte {
	if _, err := exec.LookPath("gcc"); err != nil && os.Getenv("CI") != "true" {
		f.Skip("needs gcc")
	}
	path := filepath.Join(f.TempDir(), "seed")
	command := exec.Command("gcc", "-g", flag, "-O2", "-shared", "-fPIC", "-nostdlib",
		"-Wl,-soname,seed.so,-z,noseparate-code,-z,norelro", "-o", path, "testdata/seed/seed.c")
	if output, err := command.CombinedOutput(); err != nil {
		f.Fatalf("%v: %v: %s", command.Args, err, output)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	module, err := symbols.FromBytes(content)
	if err == nil {
		_, err = module.Lines()
	}
	if err != nil {
		f.Fatalf("the seed is of no use: %v", err)
	}
	return content
}

func FuzzLinkerName(f *testing.F) {
	for _, name := range linkerNames {
		f.Add(name.mangled)
	}
	f.Fuzz(func(t *testing.T, name string) {
		before := allocated()
		readable := mangled.Readable(name)
		mangled.IsStandard(name)
		if len(readable) > max(len(name), 2<<10) {
			t.Errorf("%q grew to %d bytes", name, len(readable))
		}
		if used := allocated() - before; used > maxAllocated {
			t.Errorf("%q took %d MiB", name, used>>20)
		}
	})
}
