//go:build linux

package node

import (
	"cmp"
	"encoding/base64"
	"io"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/go-sourcemap/sourcemap"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
)

// The fields of a frame. Each line has its column after it.
const (
	fileField      = 0
	lineField      = 1
	functionField  = 3
	firstLineField = 4
)

const largestScript = 64 << 20

var (
	installed = regexp.MustCompile(`^(.*/node_modules|/usr/(share|lib)(/[^/]+)?/nodejs)/`)
	mapLink   = regexp.MustCompile(`(?m)^//[#@] sourceMappingURL=(\S+)\s*\z`)
	// bundled matches what a bundler puts in front of the path of a source.
	bundled = regexp.MustCompile(`^\w+://[^/]*/(\./)?`)
)

// files names the places of one process as its author knows them.
type files struct {
	process runtimes.Process
	maps    map[string]*sourcemap.Consumer // by script; nil for one with none
}

func (f *files) frames(stack []runtimes.Fields) (frames []probes.Frame) {
	for _, fields := range stack {
		file, line := f.source(fields, lineField)
		frame := probes.Frame{Location: probes.Location{Line: line, Function: cmp.Or(fields.Text(functionField), "<anonymous>")}}
		switch folder := installed.FindString(file); {
		case strings.HasPrefix(file, "node:"):
			frame.File, frame.Origin = file, probes.Standard
		case folder != "":
			frame.File, frame.Origin = file[len(folder):], probes.Dependency
		default:
			frame.File, frame.Origin = stacks.ScriptName(file, f.process.Dir), probes.Own
		}
		frames = append(frames, frame)
	}
	return frames
}

func (f *files) firstLine(frame runtimes.Fields) int {
	_, line := f.source(frame, firstLineField)
	return line
}

// source returns the place in a frame's script or, if that is the program's own and has a map, in its source.
func (f *files) source(frame runtimes.Fields, lineAt int) (file string, line int) {
	file, line = pathOf(frame.Text(fileField)), frame.Number(lineAt)
	if !path.IsAbs(file) || installed.MatchString(file) {
		return file, line
	}
	if _, known := f.maps[file]; !known {
		if f.maps == nil {
			f.maps = map[string]*sourcemap.Consumer{}
		}
		f.maps[file] = f.mapOf(file)
	}
	if f.maps[file] == nil {
		return file, line
	}
	source, _, sourceLine, _, found := f.maps[file].Source(line, frame.Number(lineAt+1)-1)
	if !found || source == "" {
		return file, line
	}
	if source = pathOf(source); bundled.MatchString(source) {
		source = "./" + bundled.ReplaceAllString(source, "")
	}
	return source, sourceLine
}

func pathOf(script string) string {
	if address, err := url.Parse(script); err == nil && address.Scheme == "file" {
		return address.Path
	}
	return script
}

// version tells one script from another, in all trials.
type version struct {
	file          string
	size, changed int64
}

// parsed has, for each version, its map or nil. That of a bundle takes longer to read than a trial does.
var parsed sync.Map

func (f *files) mapOf(script string) *sourcemap.Consumer {
	stat, _ := f.process.Procs.Stat(f.process.ID, "root"+script)
	key := version{script, stat.Size, stat.Mtim.Nano()}
	known, isKnown := parsed.Load(key)
	if !isKnown {
		known, _ = parsed.LoadOrStore(key, f.readMap(script))
	}
	return known.(*sourcemap.Consumer)
}

// readMap returns nil for a map that is missing or damaged, which Node ignores too.
func (f *files) readMap(script string) *sourcemap.Consumer {
	link := mapLink.FindSubmatch(f.read(script))
	if link == nil {
		return nil
	}
	var text []byte
	if _, encoded, isInline := strings.Cut(string(link[1]), ";base64,"); isInline {
		text, _ = base64.StdEncoding.DecodeString(encoded)
	} else {
		script = path.Join(path.Dir(script), string(link[1]))
		text = f.read(script)
	}
	consumer, _ := sourcemap.Parse((&url.URL{Scheme: "file", Path: script}).String(), text)
	return consumer
}

func (f *files) read(name string) []byte {
	file := f.process.Procs.OpenFile(f.process.ID, "root"+name)
	if file == nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, largestScript)) // a part has no link, or does not parse
	return text
}
