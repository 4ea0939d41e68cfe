// Package glob matches the path patterns of a scenario.
//
// A pattern can be matched one folder at a time, so that only the folders in
// which it can match need a watch. Single names are matched by doublestar.
package glob

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const idMark = "{id}"

// Glob is an absolute path pattern. In it, {id} matches one or more characters
// of a name and captures them.
type Glob struct{ parts []part }

// part is the pattern for one name of a path.
type part struct {
	text    string
	literal bool
}

func (p part) anyDepth() bool { return !p.literal && p.text == "**" }

// Parse anchors pattern at the folder base, which is taken literally.
func Parse(base, pattern string) (Glob, error) {
	var parts []part
	if !path.IsAbs(pattern) {
		for _, name := range names(base) {
			parts = append(parts, part{name, true})
		}
	}
	if strings.Count(pattern, idMark) > 1 {
		return Glob{}, fmt.Errorf("%q has more than one {id}", pattern)
	}
	for _, name := range names(pattern) {
		before, after, _ := strings.Cut(name, idMark)
		switch {
		case name == "..":
			parts = parts[:max(0, len(parts)-1)]
		case !doublestar.ValidatePattern(before) || !doublestar.ValidatePattern(after):
			return Glob{}, fmt.Errorf("%q is not a valid glob: a [ or { must close within the same name", pattern)
		default:
			parts = append(parts, part{name, !strings.ContainsAny(name, `*?[{\`)})
		}
	}
	return Glob{parts}, nil
}

func names(p string) []string {
	saysNothing := func(name string) bool { return name == "" || name == "." }
	return slices.DeleteFunc(strings.Split(p, "/"), saysNothing)
}

func (g Glob) String() string {
	var b strings.Builder
	for _, p := range g.parts {
		b.WriteString("/" + p.text)
	}
	return b.String()
}

// Captures reports whether a pattern has an {id}.
func Captures(pattern string) bool { return strings.Contains(pattern, idMark) }

// Match reports whether the absolute path p matches, and what {id} captured.
func (g Glob) Match(p string) (id string, ok bool) {
	for _, c := range g.walk(p) {
		if c.part == len(g.parts) {
			return c.id, true
		}
	}
	return "", false
}

// Below tells which entries of the folder dir can match or lead to a match:
// those in literals or, if wild, any. With neither, dir is of no interest.
func (g Glob) Below(dir string) (literals []string, wild bool) {
	for _, c := range g.walk(dir) {
		switch {
		case c.part == len(g.parts):
		case g.parts[c.part].literal:
			literals = append(literals, g.parts[c.part].text)
		default:
			wild = true
		}
	}
	return literals, wild
}

// Folder returns the one folder that holds every match; ok is false if the
// pattern can match in several.
func (g Glob) Folder() (dir string, ok bool) {
	dir = "/"
	for i, p := range g.parts {
		switch last := i == len(g.parts)-1; {
		case p.anyDepth(), !last && !p.literal:
			return "", false
		case !last:
			dir = path.Join(dir, p.text)
		}
	}
	return dir, true
}

// cursor is one way to have matched the names so far.
type cursor struct {
	part int
	id   string
}

// walk returns every way in which the pattern can have matched the names of p.
func (g Glob) walk(p string) []cursor {
	cursors := g.enter(nil, cursor{})
	for _, name := range names(p) {
		var next []cursor
		for _, c := range cursors {
			if c.part == len(g.parts) {
				continue
			}
			if here := g.parts[c.part]; here.anyDepth() {
				next = g.enter(next, c)
				if c.part == len(g.parts)-1 {
					next = g.enter(next, cursor{len(g.parts), c.id})
				}
			} else if id, ok := here.match(name); ok {
				next = g.enter(next, cursor{c.part + 1, c.id + id})
			}
		}
		cursors = next
	}
	return cursors
}

// enter adds c and, as an inner ** may match no folder at all, what follows it.
func (g Glob) enter(cursors []cursor, c cursor) []cursor {
	if !slices.ContainsFunc(cursors, func(o cursor) bool { return o.part == c.part }) {
		cursors = append(cursors, c)
	}
	if c.part < len(g.parts)-1 && g.parts[c.part].anyDepth() {
		return g.enter(cursors, cursor{c.part + 1, c.id})
	}
	return cursors
}

func (p part) match(name string) (id string, ok bool) {
	if p.literal {
		return "", p.text == name
	}
	before, after, captures := strings.Cut(p.text, idMark)
	if !captures {
		return "", doublestar.MatchUnvalidated(p.text, name)
	}
	for from := range len(name) {
		if !doublestar.MatchUnvalidated(before, name[:from]) {
			continue
		}
		for to := len(name); to > from; to-- {
			if doublestar.MatchUnvalidated(after, name[to:]) {
				return name[from:to], true
			}
		}
	}
	return "", false
}

// forShell matches what a shell would expand in a path.
var forShell = regexp.MustCompile(`^~|(^|[^\\])\$[A-Za-z_{($]`)

// CheckNoShell refuses a path that needs a shell to mean what it seems to.
func CheckNoShell(path string) error {
	if forShell.MatchString(path) {
		return errors.New(`~, $VAR and ${VAR} are not expanded in a path; write it as the target sees it, ` +
			`and a plain $ in a glob as \$`)
	}
	return nil
}
