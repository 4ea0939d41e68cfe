// Package hostfs chooses what a target sees of the host, all of it read-only.
package hostfs

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

var systemFolders = []string{"/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"}

// System returns the host's system folders. They are too large to search for
// sockets, so those that are bound there are covered instead.
func System() (mounts []wire.Mount) {
	for _, dir := range systemFolders {
		if link, err := os.Readlink(dir); err == nil {
			mounts = append(mounts, wire.Mount{Link: link, Path: dir})
		} else if _, err := os.Stat(dir); err == nil {
			mounts = append(mounts, wire.Mount{Source: dir, Path: dir})
		}
	}
	sockets, _ := os.ReadFile("/proc/net/unix") // none are known without it
	for line := range strings.Lines(string(sockets)) {
		_, name, _ := strings.Cut(strings.TrimSpace(line), " /")
		cover := wire.Mount{Source: os.DevNull, Path: "/" + name}
		if _, err := os.Lstat(cover.Path); err == nil && inSystem(cover.Path) && !slices.Contains(mounts, cover) {
			mounts = append(mounts, cover)
		}
	}
	return mounts
}

func inSystem(path string) bool {
	return slices.ContainsFunc(systemFolders, func(dir string) bool { return paths.Within(path, dir) })
}

// Parse reads HOST[:PATH], and refuses a mount that holds a socket, which
// would stay usable through a read-only mount.
func Parse(spec string) (wire.Mount, error) {
	host, inside, renamed := strings.Cut(spec, ":")
	if !renamed {
		inside = host
	}
	return At(host, inside)
}

// At is [Parse] for the two paths.
func At(host, inside string) (wire.Mount, error) {
	source, err := filepath.EvalSymlinks(host)
	if err != nil {
		return wire.Mount{}, fmt.Errorf("%s cannot be mounted: %w", host, err)
	}
	if inside = filepath.Clean(inside); inside == "/" {
		return wire.Mount{}, fmt.Errorf("%s cannot be mounted as the root", host)
	}
	return wire.Mount{Source: source, Path: inside}, refuseSockets(source)
}

func refuseSockets(folder string) error {
	return filepath.WalkDir(folder, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type()&fs.ModeSocket != 0 {
			return fmt.Errorf("%s is a socket, through which the target could act on the host; "+
				"mount a folder without it", path)
		}
		return nil // what the caller cannot list is passed over
	})
}

// Installations returns what must be mounted, beyond the system folders and
// dir, for a program to run: the installation of the program itself, of each
// link on the way to it, and of its interpreter.
func Installations(program, path, dir string) (folders []string) {
	const mostHops = 12
	home, _ := os.UserHomeDir()
	file := paths.LookUp(program, path, dir)
	for hop := 0; file != "" && hop < mostHops; hop++ {
		bin := filepath.Dir(file)
		if prefix := filepath.Dir(bin); !inSystem(file) && !paths.Within(file, dir) {
			holdsMuchElse := prefix == "/" || prefix == home || prefix == os.TempDir() ||
				filepath.Base(prefix) == ".local"
			switch {
			case !slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(bin)):
				folders = append(folders, file)
			case holdsMuchElse:
				folders = append(folders, bin)
			default:
				folders = append(folders, prefix)
			}
		}
		file = next(file, path, dir)
	}
	return folders
}

// next returns what a file leads to: a link's target, or a script's interpreter.
func next(file, path, dir string) string {
	if link, err := os.Readlink(file); err == nil {
		if filepath.IsAbs(link) {
			return link
		}
		return filepath.Join(filepath.Dir(file), link)
	}
	script, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer script.Close()
	line, _ := bufio.NewReader(io.LimitReader(script, 256)).ReadString('\n')
	words := strings.Fields(strings.TrimPrefix(line, "#!"))
	if !strings.HasPrefix(line, "#!") || len(words) == 0 {
		return ""
	}
	i := slices.IndexFunc(words[1:], func(word string) bool { return word[0] != '-' })
	if i >= 0 && filepath.Base(words[0]) == "env" {
		return paths.LookUp(words[1+i], path, dir)
	}
	return paths.LookUp(words[0], path, dir)
}
