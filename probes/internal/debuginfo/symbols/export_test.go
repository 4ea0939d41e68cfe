package symbols

import (
	"bytes"
	"hash/maphash"
	"os"
)

// FromBytes returns a module that has no file, and that the cache does not know.
func FromBytes(content []byte) (*Module, error) {
	return newModule(bytes.NewReader(content), uint64(len(content)), "program")
}

// OpenAnew opens a file as a run does the first time.
func OpenAnew(file *os.File) (*Module, error) {
	empty := cache{seed: maphash.MakeSeed()}
	return empty.open(file, file.Name())
}
