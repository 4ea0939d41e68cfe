package compose

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/paths"
)

// systemFolders lead to the host's kernel, devices and daemons. The last is macOS's /var/run.
var systemFolders = []string{"/proc", "/sys", "/dev", "/run", "/var/run", "/private/var/run"}

// whyWithheld says why no program may be given a path of the host, or returns "" if one may.
// It judges the path both as it is written and where its links lead.
func whyWithheld(path string) string {
	if !filepath.IsAbs(path) {
		return "it is a path of Windows"
	}
	for _, name := range []string{path, paths.WithoutLinks(path)} {
		if name == "/" {
			return "it is the whole of the host's files"
		}
		if strings.HasSuffix(name, ".sock") || strings.HasSuffix(name, ".socket") {
			return "it is a socket of the host"
		}
		for _, folder := range systemFolders {
			if paths.Within(name, folder) || paths.Within(folder, name) {
				return "a trial gets nothing of the host's " + folder
			}
		}
	}
	info, err := os.Stat(path)
	switch {
	case err != nil || info.Mode().IsRegular():
		return ""
	case info.Mode()&fs.ModeSocket != 0:
		return "it is a socket of the host"
	case !info.IsDir():
		return "it is a device or a pipe of the host"
	case holdsSocket(path):
		return "it holds a socket of the host"
	}
	return ""
}

// holdsSocket looks one level deep, which finds a folder that is bound for the sake of its
// socket, such as /tmp/.X11-unix.
func holdsSocket(folder string) bool {
	entries, _ := os.ReadDir(folder) // what cannot be listed shows no socket
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Type()&fs.ModeSocket != 0 })
}
