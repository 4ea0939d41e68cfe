// Package paths answers the questions about files and programs that the
// harness and the probe both ask, each of the file system that it sees.
package paths

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// Exists reports whether there is a file or folder at name. A link that leads
// nowhere is none.
func Exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// IsFolder reports whether name is, or links to, a folder.
func IsFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// Within reports whether name is dir or lies below it, going by their text
// alone. Nothing lies within the empty dir.
func Within(name, dir string) bool {
	if dir == "" {
		return false
	}
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// From returns name as an absolute path; a relative one starts at dir.
func From(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// LookUp finds a program as a shell in the folder dir would, with searchPath
// as its PATH. It returns "" if there is no such file with a run bit.
func LookUp(program, searchPath, dir string) string {
	folders := strings.Split(searchPath, ":")
	if strings.Contains(program, "/") {
		folders = []string{path.Dir(program)}
	}
	for _, folder := range folders {
		file := path.Join(From(dir, folder), path.Base(program))
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return file
		}
	}
	return ""
}

var shellName = regexp.MustCompile(`^(ba|da|a|k|z)?sh$`)

// IsShell reports whether a program, given by name or path, is a Bourne shell.
func IsShell(program string) bool { return shellName.MatchString(path.Base(program)) }

var temporaryName = regexp.MustCompile(`(?i)\.(te?mp|part|partial|new)([.-][^/]*)?$`)

// IsTemporary reports whether a file is named as one that is to be renamed once it is whole.
func IsTemporary(name string) bool { return temporaryName.MatchString(name) }

// Common returns the deepest folder that holds all of these absolute ones.
func Common(folders []string) string {
	common := folders[0]
	for _, folder := range folders {
		for !Within(folder, common) {
			common = path.Dir(common)
		}
	}
	return common
}

// WithoutLinks follows the links in as much of a path as exists.
func WithoutLinks(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if name == path.Dir(name) {
		return name
	}
	return path.Join(WithoutLinks(path.Dir(name)), path.Base(name))
}

// Programs is where helpers find the files of each program that has an image.
const Programs = "/dev/programs"

// IsFile reports whether a path leads to a regular file.
func IsFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
