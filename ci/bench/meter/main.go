// Command meter counts what accounts use. It takes readings over HTTP, gathers them into batches, and keeps
// each account's total in bbolt. Built with the tag "broken", it stops in the wrong order.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os/signal"
	"syscall"
	"time"
)

const (
	drainLimit  = 8 * time.Second
	reportEvery = 100 * time.Millisecond
)

func main() {
	address := flag.String("listen", ":8080", "where to listen")
	file := flag.String("db", "meter.db", "where to keep the totals")
	flag.Parse()
	if err := serve(*address, *file); err != nil {
		log.Fatal(err)
	}
}

func serve(address, file string) (err error) {
	running, release := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer release()
	book, err := openBook(file)
	if err != nil {
		return fmt.Errorf("open %s: %w", file, err)
	}
	defer func() { err = errors.Join(err, book.close()) }()

	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	batches := startBatcher(book)
	handlers := &api{batches: batches, book: book, plans: newPlans()}
	server := &http.Server{Handler: handlers.routes(), ReadHeaderTimeout: time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	log.Println("listening on", listener.Addr())

	reports := time.NewTicker(reportEvery)
	defer reports.Stop()
	for {
		select {
		case err := <-failed:
			return errors.Join(err, batches.stop())
		case <-reports.C:
			log.Printf("%d requests, %d readings stored", handlers.requests.Load(), batches.stored.Load())
		case <-running.Done():
			log.Println("stopping")
			return drain(server, batches)
		}
	}
}

func drain(server *http.Server, batches *batcher) error {
	limited, cancel := context.WithTimeout(context.Background(), drainLimit)
	defer cancel()
	return stop(limited, server, batches)
}
