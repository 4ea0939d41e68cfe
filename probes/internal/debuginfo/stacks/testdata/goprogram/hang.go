package main

import (
	"bytes"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

func hang() {
	for i := 0; i < 3; i++ {
		go send(make(chan int))
	}
	var mutex sync.Mutex
	mutex.Lock()
	go lock(&mutex)
	go sleep()
	go poll()
	go read()
	go func() {}() // its record stays, with its stack
	runtime.SetFinalizer(new([64]byte), finalize)
	runtime.GC()
	await("[chan send", 3)
	for _, state := range []string{"[sync.Mutex.Lock", "[sleep", "[IO wait", "[syscall", "[select (no cases)"} {
		await(state, 1)
	}
	await("\n\ngoroutine ", 8)
	say("up")
	<-make(chan int) // at:receive
}

// outlive has the record of the main goroutine go to another. The one that starts that is then
// in a call that the runtime knows nothing of, so only its thread tells where it is.
func outlive() {
	runtime.GOMAXPROCS(1)
	runtime.UnlockOSThread()
	go heir()
	runtime.Goexit()
}

func heir() {
	await("main.main()", 0)
	go sleep()
	await("[sleep", 1)
	say("up")
	var b byte
	_, _, _ = syscall.RawSyscall(syscall.SYS_READ, 0, uintptr(unsafe.Pointer(&b)), 1) // at:raw
}

// await waits until Go's own trace has some text so many times.
func await(text string, count int) {
	trace := make([]byte, 1<<16)
	for bytes.Count(trace[:runtime.Stack(trace, true)], []byte(text)) != count {
		time.Sleep(time.Millisecond)
	}
}

func send(c chan int) {
	c <- 1 // at:send
}

func lock(mutex *sync.Mutex) {
	mutex.Lock() // at:lock
}

func sleep() {
	time.Sleep(time.Hour) // at:sleep
}

func poll() {
	r, w, _ := os.Pipe()
	defer w.Close()
	_, _ = r.Read(make([]byte, 1)) // at:poll
}

func read() {
	_, _ = syscall.Read(0, make([]byte, 1)) // at:read
}

func finalize(*[64]byte) {
	select {} // at:finalize
}

// spin is mostly in the vDSO, on the thread's own stack, and the runtime's signals interrupt it.
func spin() {
	say("up")
	for start := time.Now(); time.Since(start) < time.Hour; { // at:spin
	}
}
