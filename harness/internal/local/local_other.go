//go:build !linux

package local

import (
	"errors"
	"io"
)

// Probe cannot exist on this system.
type Probe struct{ io.ReadWriteCloser }

// Start fails on this system.
func Start([]byte) (*Probe, error) { return nil, errors.New("this is not Linux") }

// Stderr returns nothing.
func (*Probe) Stderr() string { return "" }

// Remedy names the way out.
func Remedy() string { return "The local runtime needs Linux. Start Docker, and use --runtime docker." }

// Kernel returns no Linux kernel release.
func Kernel() string { return "" }
