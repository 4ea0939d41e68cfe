//go:build linux

package jvm

import (
	"archive/zip"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes/jdwp"
)

// largestOwnJar is the most entries in a jar that is taken to bundle no dependency.
const largestOwnJar = 500

// origins tells the program's own classes from its dependencies'. Its main class is the first to
// be loaded that is of no well-known library. Its own are then those in a folder of the class path
// or in BOOT-INF/classes, those that share the main class's domain, as in com.acme, and those in a
// small jar with it.
type origins struct {
	process   runtimes.Process
	classPath jdwp.Reply[jdwp.ClassPath] // until it has been read
	main      string

	folders []string
	inJar   map[string]bool // the files of the own classes in the main class's jar
	known   map[string]probes.Origin
}

func newOrigins(p runtimes.Process, classPath jdwp.Reply[jdwp.ClassPath]) *origins {
	return &origins{process: p, classPath: classPath, inJar: map[string]bool{}, known: map[string]probes.Origin{}}
}

// note is told of classes in the order of their loading.
func (o *origins) note(class string) {
	if o.main == "" && stacks.JavaOrigin(class) == probes.Own {
		o.main = class
	}
}

func (o *origins) of(class string) probes.Origin {
	byName := stacks.JavaOrigin(class)
	if byName == probes.Standard || o.main == "" {
		return byName
	}
	if o.classPath != nil {
		o.readClassPath()
	}
	if o.known[class] == "" {
		o.known[class] = probes.Dependency
		if o.isInFolder(class) || byName == probes.Own && (o.inJar[fileOf(class)] || domainOf(class) == domainOf(o.main)) {
			o.known[class] = probes.Own
		}
	}
	return o.known[class]
}

func fileOf(class string) string { return strings.ReplaceAll(class, ".", "/") + ".class" }

// domainOf returns the first name of a class's package, the first two after one like com, and three after io.github.
func domainOf(class string) string {
	const longestSuffix = 3
	names := strings.Split(classOf(class), ".")
	switch {
	case len(names) > 2 && names[1] == "github":
		return strings.Join(names[:3], ".")
	case len(names) > 1 && len(names[0]) <= longestSuffix && names[0] != "app":
		return strings.Join(names[:2], ".")
	default:
		return names[0]
	}
}

func (o *origins) isInFolder(class string) bool {
	for _, folder := range o.folders {
		if o.process.Procs.FileKind(o.process.ID, path.Join(folder, fileOf(class))) == unix.S_IFREG {
			return true
		}
	}
	return false
}

func (o *origins) readClassPath() {
	classPath, _ := o.classPath() // with none, the domain decides
	o.classPath = nil
	foundMain := false
	for _, entry := range classPath.Entries {
		if !path.IsAbs(entry) {
			entry = path.Join(classPath.Base, entry)
		}
		if entry = "root" + entry; o.process.Procs.FileKind(o.process.ID, entry) == unix.S_IFDIR {
			o.folders = append(o.folders, entry)
			foundMain = foundMain || o.isInFolder(o.main)
		} else if !foundMain {
			foundMain = o.readJar(entry)
		}
	}
}

// readJar reports whether it has the main class.
func (o *origins) readJar(name string) (hasMain bool) {
	file := o.process.Procs.OpenFile(o.process.ID, name)
	if file == nil {
		return false
	}
	defer file.Close()
	stat, _ := o.process.Procs.Stat(o.process.ID, name)
	jar, err := zip.NewReader(file, stat.Size)
	if err != nil {
		return false // the JVM passes over it too
	}
	own := map[string]bool{}
	for _, entry := range jar.File {
		_, class, isNested := strings.Cut(entry.Name, "-INF/classes/")
		hasMain = hasMain || entry.Name == fileOf(o.main) || class == fileOf(o.main)
		if isNested {
			own[class] = true
		} else if len(jar.File) <= largestOwnJar {
			own[entry.Name] = true
		}
	}
	if hasMain {
		o.inJar = own
	}
	return hasMain
}
