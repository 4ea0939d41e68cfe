// Package queue is a dependency. The module cache escapes the capital in its path.
package queue

// Pushed counts jobs.
var Pushed int

//go:noinline
func Push(jobs chan<- int, job int) {
	Pushed++    // count
	jobs <- job // send
}
