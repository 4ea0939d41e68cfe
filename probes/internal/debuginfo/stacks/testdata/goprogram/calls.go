package main

import "syscall"

func calls() {
	say("up")
	_, _ = syscall.Read(0, make([]byte, 1))
	outer()                                                     // at:calls
	_, _ = syscall.ForkExec("/bin/true", []string{"true"}, nil) // at:fork
}

//go:noinline
func outer() {
	inlined() // at:outer
}

func inlined() {
	_ = syscall.Chdir(".") // at:chdir
}
