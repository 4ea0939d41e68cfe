package sources

import (
	"context"
	"go/build"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/racewindow/racewindow/probes/wire/paths"
)

// mostEntries bounds the walk of a tree.
const mostEntries = 200_000

// search turns names into files for one [Finder]. It looks into nothing before it must.
type search struct {
	Finder
	byBaseName  func() map[string][]string // the files of the tree
	moduleCache func() string
}

func (f Finder) newSearch(ctx context.Context) *search {
	f.Tree = absolute(f.Tree)
	f.Home = absolute(f.Home)
	return &search{
		Finder:      f,
		byBaseName:  sync.OnceValue(func() map[string][]string { return index(ctx, f.Tree) }),
		moduleCache: sync.OnceValue(func() string { return moduleCache(ctx) }),
	}
}

func absolute(dir string) string {
	if full, err := filepath.Abs(dir); dir != "" && err == nil {
		return full
	}
	return dir
}

// locate returns the file that a name stands for, or "" if there is not exactly one.
func (s *search) locate(name string) string {
	ways := []func(string) []string{s.underRoots, s.inTree, s.aboveTree, s.belowTree}
	switch {
	case path.IsAbs(name) && paths.Exists(name), path.IsAbs(name) && paths.Within(name, s.Home):
		return s.ofThisSide(filepath.Clean(name))
	case path.IsAbs(name):
		ways = []func(string) []string{s.copiedToImage}
	case isDependency(name):
		ways = []func(string) []string{s.inModuleCache, s.vendored}
	}
	for _, candidates := range ways {
		files := slices.DeleteFunc(candidates(name), func(file string) bool { return !paths.Exists(file) })
		slices.Sort(files)
		if files = slices.Compact(files); len(files) == 1 {
			return files[0]
		} else if len(files) > 1 {
			return ""
		}
	}
	return ""
}

// ofThisSide keeps a file of the working tree from standing in for that of another version.
func (s *search) ofThisSide(file string) string {
	if paths.Within(file, s.Tree) {
		return file
	}
	file = move(file, s.Home, s.Tree)
	return file
}

func (s *search) underRoots(name string) (files []string) {
	for _, root := range s.Roots {
		if filepath.IsAbs(root) {
			files = append(files, s.ofThisSide(filepath.Join(root, name)))
		}
	}
	return files
}

func (s *search) inTree(name string) []string {
	if s.Tree == "" || !filepath.IsLocal(name) {
		return nil
	}
	return []string{filepath.Join(s.Tree, name)}
}

// aboveTree serves a module whose root lies above the tree, so that its names begin with the
// last folders of Home.
func (s *search) aboveTree(name string) (files []string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if strings.HasSuffix(s.Home, "/"+dir) {
			files = append(files, s.inTree(strings.TrimPrefix(name, dir+"/"))...)
		}
	}
	return files
}

// belowTree serves a module whose root is a folder in the tree.
func (s *search) belowTree(name string) (files []string) {
	for _, file := range s.byBaseName()[path.Base(name)] {
		if strings.HasSuffix(file[len(s.Tree):], "/"+name) {
			files = append(files, file)
		}
	}
	return files
}

// installed matches the folders in which an image has code that is not the user's.
var installed = regexp.MustCompile(`^/usr/(local/)?(lib|share)|^/lib|-packages/|/node_modules/`)

// copiedToImage serves a program in an image, which has the tree in some folder of its own.
func (s *search) copiedToImage(name string) (files []string) {
	for _, file := range s.byBaseName()[path.Base(name)] {
		if strings.HasSuffix(name, file[len(s.Tree):]) && !installed.MatchString(name) {
			files = append(files, file)
		}
	}
	return files
}

// index lists a tree's own files. It is empty if the walk could not end, as a name that
// seems to fit one file might then fit two.
func index(ctx context.Context, tree string) map[string][]string {
	files := map[string][]string{}
	if tree == "" {
		return files
	}
	entries := 0
	_ = fs.WalkDir(os.DirFS(tree), ".", func(name string, entry fs.DirEntry, err error) error {
		entries++
		switch {
		case entries > mostEntries || ctx.Err() != nil:
			clear(files)
			return fs.SkipAll
		case err != nil: // what cannot be read cannot be shown either
		case !entry.IsDir():
			files[entry.Name()] = append(files[entry.Name()], filepath.Join(tree, name))
		case slices.Contains([]string{".git", "vendor", "node_modules"}, entry.Name()):
			return fs.SkipDir
		}
		return nil //nolint:nilerr // the walk goes on past what cannot be read
	})
	return files
}

// dependencyFile matches "module@version/file".
var dependencyFile = regexp.MustCompile(`^([^@]+)(@v\d[^/]*)/(.+)$`)

func isDependency(name string) bool { return dependencyFile.MatchString(name) }

var capital = regexp.MustCompile(`[A-Z]`)

func (s *search) inModuleCache(name string) []string {
	parts := dependencyFile.FindStringSubmatch(name)
	if s.moduleCache() == "" || !filepath.IsLocal(name) {
		return nil
	}
	// The cache writes "A" as "!a", for file systems that ignore case.
	folder := capital.ReplaceAllStringFunc(parts[1]+parts[2], func(letter string) string {
		return "!" + strings.ToLower(letter)
	})
	return []string{filepath.Join(s.moduleCache(), folder, parts[3])}
}

func (s *search) vendored(name string) []string {
	parts := dependencyFile.FindStringSubmatch(name)
	name = path.Join("vendor", parts[1], parts[3])
	return append(s.underRoots(name), s.inTree(name)...)
}

func moduleCache(ctx context.Context) string {
	if dir := os.Getenv("GOMODCACHE"); dir != "" {
		return dir
	}
	ask := exec.CommandContext(ctx, "go", "env", "GOMODCACHE")
	ask.Env = append(os.Environ(), "GOTOOLCHAIN=local") // or it may download another Go first
	if dir, err := ask.Output(); err == nil {
		return strings.TrimSpace(string(dir))
	}
	if dirs := filepath.SplitList(build.Default.GOPATH); len(dirs) > 0 {
		return filepath.Join(dirs[0], "pkg", "mod")
	}
	return ""
}
