//go:build linux

package proc

import (
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// Usage is what processes hold that the kernel cannot take back.
type Usage struct {
	Private probes.Bytes // their heaps and stacks, also in swap
	Shared  probes.Bytes // shared memory, and the trial's files that they have mapped
	Threads int
}

// Plus adds two.
func (u Usage) Plus(other Usage) Usage {
	return Usage{u.Private + other.Private, u.Shared + other.Shared, u.Threads + other.Threads}
}

// Total returns all the memory.
func (u Usage) Total() probes.Bytes { return u.Private + u.Shared }

func (s Status) bytes(key string) probes.Bytes {
	kilobytes, _ := strconv.ParseInt(strings.TrimSuffix(s.Field(key), " kB"), 10, 64) // else it has none
	return probes.Bytes(kilobytes << 10)
}

// Usage returns that of the process, with the whole of what it shares with others.
func (s Status) Usage() Usage {
	return Usage{Private: s.bytes("RssAnon") + s.bytes("VmSwap"), Shared: s.bytes("RssShmem"), Threads: s.ID("Threads")}
}

// Share returns the memory of a process, with only its share of what it shares.
func (p FS) Share(pid int) Usage {
	own := p.Status(pid)
	parent := p.Status(own.ID("PPid"))
	if own.Field("VmSize") == parent.Field("VmSize") && own.Usage().Total() == parent.Usage().Total() {
		return Usage{} // after vfork the two have one memory, and each would count all of it
	}
	rollup := Status(p.read(pid, "smaps_rollup"))
	return Usage{Private: rollup.bytes("Pss_Anon") + rollup.bytes("SwapPss"), Shared: rollup.bytes("Pss_Shmem")}
}

// NamelessFiles returns what lies in those that the processes have from memfd_create.
func (p FS) NamelessFiles(pids []int) (size probes.Bytes) {
	const block = 512
	seen := map[uint64]bool{}
	for _, pid := range pids {
		for _, fd := range p.numbers(strconv.Itoa(pid) + "/fd") {
			name := "fd/" + strconv.Itoa(fd)
			if !strings.HasPrefix(p.Link(pid, name), "/memfd:") {
				continue
			}
			if stat, found := p.Stat(pid, name); found && !seen[stat.Ino] {
				seen[stat.Ino] = true
				size += probes.Bytes(stat.Blocks * block)
			}
		}
	}
	return size
}

// AvailableMemory returns what the machine can still give.
func (p FS) AvailableMemory() probes.Bytes {
	return Status(p.readFile("meminfo")).bytes("MemAvailable")
}

// MemoryShare returns that as a share of all its memory.
func (p FS) MemoryShare() float64 {
	memory := Status(p.readFile("meminfo"))
	return float64(memory.bytes("MemAvailable")) / float64(max(1, memory.bytes("MemTotal")))
}
