// Command goprogram hangs, or makes calls, in known places.
package main

import (
	"os"
	"runtime"
	"syscall"
)

var modes = map[string]func(){"hang": hang, "outlive": outlive, "spin": spin, "calls": calls}

// Specs trace only the first thread.
func init() { runtime.LockOSThread() }

func main() {
	modes[os.Args[1]]() // at:main
}

func say(text string) { _, _ = syscall.Write(1, []byte(text+"\n")) }
