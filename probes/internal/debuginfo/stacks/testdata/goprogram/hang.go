package main

import (
	"bytes"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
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
