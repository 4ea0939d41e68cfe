//go:build linux

package proc

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Runnable returns how many threads of the whole machine are running or waiting for a core,
// the caller among them. It reports false if the kernel does not say.
func (p FS) Runnable() (threads int, known bool) {
	var average float64
	_, err := fmt.Sscanf(p.readFile("loadavg"), "%f %f %f %d/", &average, &average, &average, &threads)
	return threads, err == nil && threads > 0
}

// Name returns the name of the program that a process runs, as the kernel has cut it.
func (p FS) Name(pid int) string { return strings.TrimSpace(p.read(pid, "comm")) }

// Waiting returns the system call that a thread is blocked in. It reports false if it is running.
func (p FS) Waiting(tid int) (number int, args [6]uint64, blocked bool) {
	_, err := fmt.Sscan(p.read(tid, "syscall"), &number, &args[0], &args[1], &args[2], &args[3], &args[4], &args[5])
	return number, args, err == nil
}

// OpenMemory returns a descriptor by which even a process's code can be written.
func (p FS) OpenMemory(pid int) (int, error) {
	return unix.Openat(int(p), strconv.Itoa(pid)+"/mem", unix.O_RDWR|unix.O_CLOEXEC, 0)
}

// Borrow returns a copy of one of a process's descriptors.
func Borrow(pid, fd int) (int, error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, fd, 0)
}
