// Package stock is a part of the main module.
package stock

import "sync"

// Level is changed by code that is inlined.
var Level int

// Bump is inlined.
func Bump(by int) {
	Level = Level*by + 1 // bump
}

// Shelf is generic.
type Shelf[T any] struct {
	mutex sync.Mutex
	items []T
}

//go:noinline
func (s *Shelf[T]) Put(item T) {
	s.mutex.Lock()                  // lock
	s.items = append(s.items, item) // put
	s.mutex.Unlock()
}
