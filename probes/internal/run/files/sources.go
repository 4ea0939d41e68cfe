//go:build linux

package files

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// A tool that reads a file and removes it may have moved its data, or only have looked whether it is still wanted.
// This file gathers, in an undisturbed run, what tells the two apart.

// sources is what is kept from the launch for that.
type sources struct {
	heads map[string][]byte
	// others has the stamps of the files that are not in the set, but of a kind that is.
	others map[string]stamp
	opens  *opens
}

// kindOf is the same for the files of one folder that have one extension.
func kindOf(name string) string { return filepath.Dir(name) + "/*" + filepath.Ext(name) }

func (s *Set) watchSources() {
	s.sources = &sources{heads: map[string][]byte{}, others: map[string]stamp{}}
	kinds, folders := map[string]bool{}, map[string]bool{}
	for name := range s.files {
		s.sources.heads[name], kinds[kindOf(name)], folders[filepath.Dir(name)] = headOf(name), true, true
	}
	for _, name := range inFolders(slices.Sorted(maps.Keys(folders))) {
		if kinds[kindOf(name)] && s.files[name] == nil && len(s.sources.others) < mostFiles {
			s.sources.others[name], _ = stampOf(name)
		}
	}
	s.sources.opens = watchOpens(slices.AppendSeq(slices.Collect(maps.Keys(s.files)), maps.Keys(s.sources.others)), unix.IN_OPEN)
}

// markSources takes the files that the life has opened, once all of the set have been read at its end.
func (s *Set) markSources(opened map[string]bool) {
	spared := map[string]bool{}
	for name, before := range s.sources.others {
		if now, _ := stampOf(name); opened[name] && now == before {
			spared[kindOf(name)] = true
		}
	}
	text, isAllText := s.writtenText()
	written := wordsOf(text)
	for name, file := range s.files {
		if file.Opened = opened[name]; !file.Opened || file.End.Size > 0 {
			continue
		}
		own, inName, kept := wordsOf(s.sources.heads[name]), wordsOf([]byte(file.Path)), 0
		maps.DeleteFunc(own, func(word string, _ bool) bool { return inName[word] }) // a list of what was removed has those
		for word := range own {
			if written[word] {
				kept++
			}
		}
		file.Traceless = isAllText && 2*kept < max(1, len(own)) && !bytes.Contains(text, s.sources.heads[name])
		file.Chosen = spared[kindOf(name)]
	}
}

// writtenText returns all that the life has written, but for its scratch files, unless that may be packed or is very long.
func (s *Set) writtenText() (text []byte, isAllText bool) {
	for name, file := range s.files {
		if file.Scratch || file.End.Size == 0 || file.End == file.Launch {
			continue
		}
		if int64(len(text))+file.End.Size > mostCompared {
			return nil, false
		}
		data, err := os.ReadFile(name)
		if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
			return nil, false
		}
		text = append(append(text, data...), '\n')
	}
	return text, true
}

func wordsOf(text []byte) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(string(text)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		words[word] = true
	}
	return words
}
