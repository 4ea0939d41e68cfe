// Faulty has the fault that its argument names. One that ends in -again shows in a second life.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	fault := os.Args[1]
	if _, err := os.Stat("lived"); err == nil {
		switch fault {
		case "panic-again":
			panic("the state is of another life")
		case "hang-again":
			signal.Ignore(syscall.SIGTERM)
			hang()
		}
	}
	if err := os.WriteFile("lived", nil, 0o644); err != nil {
		panic(err)
	}
	term := make(chan os.Signal, 1)
	signal.Notify(term, syscall.SIGTERM)
	fmt.Println("ready")
	<-term
	switch fault {
	case "panic":
		panic("closed twice")
	case "hang":
		hang()
	}
}

func hang() {
	for range 2 {
		go time.Sleep(time.Hour)
	}
	time.Sleep(time.Hour)
}
