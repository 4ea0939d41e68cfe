package probes

import (
	"fmt"
	"strconv"
)

// Bytes is an amount of memory.
type Bytes int64

func (b Bytes) String() string {
	const mebibyte, gibibyte = 1 << 20, 1 << 30
	if b < gibibyte {
		return fmt.Sprintf("%d MiB", (b+mebibyte-1)/mebibyte)
	}
	return strconv.FormatFloat(float64(b)/gibibyte, 'g', 3, 64) + " GiB"
}

// OverLimit is a life that used more memory than its Compose file or manifest allows it.
type OverLimit struct {
	Limit Bytes `json:"limit_bytes"`
	// Spared names its runtime, if that would have sized itself by the limit had it been able to see
	// it. Otherwise it was killed, as the kernel would have killed it.
	Spared string `json:"spared,omitempty"`
}

// HowItEnded words the end of a life that has an exit.
func (e End) HowItEnded() string {
	if e.RanOutOfMemory() {
		return fmt.Sprintf("death by KILL for going over its memory limit of %v", e.OverLimit.Limit)
	}
	return e.Exit.String()
}

// RanOutOfMemory reports whether it was killed at its own limit.
func (e End) RanOutOfMemory() bool {
	return e.OverLimit != nil && e.OverLimit.Spared == "" && e.Exit != nil && e.Exit.Signal == Kill
}
