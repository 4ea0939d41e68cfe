//go:build linux

package serve

import (
	"runtime"
	"runtime/metrics"
	"sync"
)

// garbageAllowed is how much may pile up before a collection.
const garbageAllowed = 8 << 20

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

func heapSize() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
