// Specs find the lines here by their comments.
package main

import (
	queue "example.com/Queue"
	"example.com/shop/stock"
)

var jobs = make(chan int, 1)

//go:noinline
func work(count int) { // work
	stock.Bump(count)       // call one
	queue.Push(jobs, count) // between
	stock.Bump(3)           // call two
}

func main() {
	work(2)
	new(stock.Shelf[int]).Put(1)
	new(stock.Shelf[string]).Put("one")
	done := make(chan bool)
	go func() {
		close(jobs) // close
		close(done)
	}()
	<-done
}
