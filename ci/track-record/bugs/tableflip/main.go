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
	stopped, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	context.AfterFunc(stopped, upgrader.Stop)
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		for range hangups {
			log.Print("upgrade: ", upgrader.Upgrade())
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
