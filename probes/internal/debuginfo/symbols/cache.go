package symbols

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	maxModules = 128      // each keeps a descriptor
	maxWeight  = 96 << 20 // of all but the heaviest, which is mostly the target itself

	// sampleSize bytes at each end of a file hold its headers and its build ID.
	sampleSize = 4 << 10
)

var opened = cache{seed: maphash.MakeSeed()}

// Open returns the module in a file, which it takes over. The path is the one that the
// program knows it by. A file that was opened before, in any trial, is not read again.
func Open(file *os.File, path string) (*Module, error) {
	module, err := opened.open(file, filepath.Base(path))
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return module, nil
}

// identity tells files apart. Device and inode do not: each trial has an overlay of its own.
type identity struct {
	name   string
	stamp  stamp
	sample uint64
}

// stamp changes when a file is written.
type stamp struct {
	size     int64
	modified int64
}

func stampOf(file *os.File) (stamp, error) {
	info, err := file.Stat()
	if err != nil {
		return stamp{}, err
	}
	if !info.Mode().IsRegular() {
		return stamp{}, errors.New("it is no regular file")
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}, nil
}

// cache holds the modules that were opened last. One that it drops stays good for those who
// have it, and its file is closed when it is collected.
type cache struct {
	seed    maphash.Seed
	mutex   sync.Mutex
	entries []cacheEntry // the latest last
	sample  [2 * sampleSize]byte
}

type cacheEntry struct {
	identity identity
	source   *source
	module   *Module
}

func (c *cache) open(file *os.File, name string) (*Module, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	id, err := c.identify(file, name)
	if err != nil {
		return nil, err
	}
	c.entries = slices.DeleteFunc(c.entries, func(e cacheEntry) bool { return e.source.failed.Load() })

	entry := cacheEntry{identity: id}
	if i := slices.IndexFunc(c.entries, func(e cacheEntry) bool { return e.identity == id }); i >= 0 {
		entry = c.entries[i]
		entry.source.replace(file)
		c.entries = slices.Delete(c.entries, i, i+1)
	} else {
		entry.source = &source{file: file, stamp: id.stamp}
		if entry.module, err = newModule(entry.source, uint64(id.stamp.size), name); err != nil {
			return nil, err
		}
	}
	c.entries = append(c.entries, entry)
	for len(c.entries) > maxModules || c.weight() > maxWeight {
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	return entry.module, nil
}

func (c *cache) identify(file *os.File, name string) (identity, error) {
	found, err := stampOf(file)
	if err != nil {
		return identity{}, err
	}
	size := min(found.size, sampleSize)
	if _, err := file.ReadAt(c.sample[:size], 0); err != nil {
		return identity{}, err
	}
	if _, err := file.ReadAt(c.sample[size:2*size], found.size-size); err != nil {
		return identity{}, err
	}
	return identity{name, found, maphash.Bytes(c.seed, c.sample[:2*size])}, nil
}

func (c *cache) weight() int64 {
	var total, heaviest int64
	for _, entry := range c.entries {
		weight := entry.module.weight.Load()
		total += weight
		heaviest = max(heaviest, weight)
	}
	return total - heaviest
}

// source reads a module through the descriptor that was given last. An open file keeps its
// trial's overlay, and all that was written there, in memory.
type source struct {
	stamp stamp
	// failed says that the module may have taken a failure to read for a missing table.
	failed atomic.Bool

	mutex sync.RWMutex
	file  *os.File
}

func (s *source) replace(file *os.File) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if file != s.file {
		s.file.Close()
		s.file = file
	}
}

// ReadAt fails once the file has been written to: the bytes may be another program's.
func (s *source) ReadAt(into []byte, offset int64) (int, error) {
	if offset < 0 || offset >= s.stamp.size {
		return 0, io.EOF
	}
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	n, err := s.file.ReadAt(into, offset)
	if now, _ := stampOf(s.file); now != s.stamp {
		n = 0
		err = errors.New("the file has changed since it was opened")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		s.failed.Store(true)
	}
	return n, err
}
