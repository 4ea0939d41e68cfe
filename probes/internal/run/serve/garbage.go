//go:build linux

package serve

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// garbageAllowed is how much may pile up before a collection between trials.
	garbageAllowed = 8 << 20
	// Within a trial, the collector runs only near a limit: this one, or so many times what is in use.
	leastLimit = 192 << 20
	headroom   = 3
)

// CollectRarely is called once, as the probe starts.
func CollectRarely() {
	debug.SetGCPercent(-1)
	keepHeadroom(0)
}

// keepHeadroom moves the limit after each collection. Under one that is nearly all in use, the
// collector would run without a break, and every thread would have to help it.
func keepHeadroom(last uint64) {
	limit := max(leastLimit, headroom*(measure("/gc/heap/live:bytes")+measure("/memory/classes/heap/stacks:bytes")))
	if limit != last { // to set it stops the world
		debug.SetMemoryLimit(int64(limit))
	}
	runtime.AddCleanup(new(*byte), keepHeadroom, limit)
}

// collector runs the garbage collector between trials, where it cannot delay a
// timestamp. It is safe for concurrent use.
type collector struct {
	mu   sync.Mutex
	live uint64 // the heap after the last collection
}

func (c *collector) collectIfDue() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if heapSize() > c.live+garbageAllowed {
		runtime.GC()
		c.live = heapSize()
	}
}

func heapSize() uint64 { return measure("/memory/classes/heap/objects:bytes") }

func measure(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
