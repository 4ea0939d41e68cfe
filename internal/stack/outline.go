package stack

// Outline is what is stored of a stack.
type Outline struct{}
