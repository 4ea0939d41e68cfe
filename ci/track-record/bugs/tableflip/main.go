// A server that hands over to a new process on HUP, as tableflip's documentation has it.
package main

import (
	"context"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/cloudflare/tableflip"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	upgrader, err := tableflip.New(tableflip.Options{PIDFile: "server.pid"})
	check(err)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGTERM)
	go func() {
		for got := range signals {
			if got == syscall.SIGTERM {
				upgrader.Stop()
			} else if err := upgrader.Upgrade(); err != nil {
				log.Print(err)
			}
		}
	}()

	time.Sleep(200 * time.Millisecond) // its start
	listener, err := upgrader.Listen("tcp", "127.0.0.1:8080")
	check(err)
	server := &http.Server{Handler: http.NotFoundHandler()}
	go func() { log.Print(server.Serve(listener)) }()
	check(upgrader.Ready())
	<-upgrader.Exit()
	check(server.Shutdown(context.Background()))
}
