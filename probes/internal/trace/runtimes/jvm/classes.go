//go:build linux

package jvm

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes/jdwp"
)

// This file knows a JVM's classes, and where their points are. What a JVM will not tell of a class,
// as of one that was compiled with no lines, has no points.

type classes struct {
	conn    *jdwp.Conn
	process runtimes.Process
	origins *origins
	known   map[jdwp.ID]*class
}

type class struct {
	id      jdwp.ID
	name    string
	file    string // as in "shop/Cart.java"
	methods []jdwp.Member
	lines   map[jdwp.ID][]jdwp.Line // of the methods that have been asked for, by instruction
}

func newClasses(conn *jdwp.Conn, p runtimes.Process) *classes {
	return &classes{conn: conn, process: p, origins: newOrigins(p, conn.ClassPath()), known: map[jdwp.ID]*class{}}
}

// nameOf turns "Lshop/Cart;" into "shop.Cart".
func nameOf(signature string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(signature, "L"), ";"), "/", ".")
}

// classOf returns that of a function, and so also the package of a class.
func classOf(function string) string { return function[:max(0, strings.LastIndexByte(function, '.'))] }

// isMadeUp reports whether a class is one that the JVM has made for a lambda.
func isMadeUp(name string) bool {
	return strings.Contains(name, "$$Lambda") || strings.HasPrefix(name, "java.lang.invoke.LambdaForm$")
}

// ask begins to learn of a class, and returns what ends that.
func (all *classes) ask(id jdwp.ID) (finish func()) {
	if all.known[id] != nil {
		return func() {}
	}
	c := &class{id: id, lines: map[jdwp.ID][]jdwp.Line{}}
	all.known[id] = c
	signature, source, methods := all.conn.Signature(id), all.conn.SourceFile(id), all.conn.Methods(id)
	return func() {
		name, _ := signature()
		c.name = nameOf(name)
		c.methods, _ = methods()
		if file, err := source(); err == nil {
			c.file = path.Join(strings.ReplaceAll(classOf(c.name), ".", "/"), file)
		}
	}
}

// askLines is likewise for the lines of a method.
func (all *classes) askLines(c *class, method jdwp.ID) (finish func()) {
	if _, known := c.lines[method]; known {
		return func() {}
	}
	c.lines[method] = nil
	reply := all.conn.Lines(c.id, method)
	return func() {
		lines, _ := reply()
		slices.SortStableFunc(lines, func(a, b jdwp.Line) int { return cmp.Compare(a.Index, b.Index) })
		c.lines[method] = lines
	}
}

// together asks about each of some things before it waits for any answer.
func together[T any](things []T, ask func(T) (finish func())) {
	var finishes []func()
	for _, thing := range things {
		finishes = append(finishes, ask(thing))
	}
	for _, finish := range finishes {
		finish()
	}
}

// entryAt returns the index in a line table of the entry that an instruction belongs to, or -1.
func entryAt(lines []jdwp.Line, instruction int64) int {
	after, _ := slices.BinarySearchFunc(lines, instruction+1, func(l jdwp.Line, index int64) int { return cmp.Compare(l.Index, index) })
	return after - 1
}

func (all *classes) frames(locations []jdwp.Location) (stack []probes.Frame) {
	together(locations, func(at jdwp.Location) func() { return all.ask(at.Class) })
	together(locations, func(at jdwp.Location) func() { return all.askLines(all.known[at.Class], at.Method) })
	for _, at := range locations {
		c := all.known[at.Class]
		method := slices.IndexFunc(c.methods, func(m jdwp.Member) bool { return m.ID == at.Method })
		if method < 0 || isMadeUp(c.name) {
			continue
		}
		frame := probes.Frame{Location: probes.Location{Function: c.name + "." + c.methods[method].Name}, Origin: all.origins.of(c.name)}
		if entry := entryAt(c.lines[at.Method], at.Index); entry >= 0 && c.file != "" {
			frame.File, frame.Line = c.file, c.lines[at.Method][entry].Number
		}
		stack = append(stack, frame)
	}
	return stack
}

// prepared returns the breakpoints that a new class is to have.
func (all *classes) prepared(id jdwp.ID, signature string) (found []*breakpoint) {
	name, sought := nameOf(signature), all.process.Sought
	all.origins.note(name)
	isAimedAt := slices.ContainsFunc(sought.Lines, func(l runtimes.Line) bool { return classOf(l.Function) == name })
	if !sought.Profile && !isAimedAt || isMadeUp(name) {
		return nil
	}
	pool, fields := all.conn.ConstantPool(id), all.conn.Fields(id)
	all.ask(id)()
	c, origin := all.known[id], all.origins.of(name)
	methods := slices.DeleteFunc(slices.Clone(c.methods), func(m jdwp.Member) bool {
		isNamed := func(l runtimes.Line) bool { return l.Function == name+"."+m.Name }
		return m.Modifiers&(jdwp.Native|jdwp.Abstract|jdwp.Bridge) != 0 || !sought.Profile && !slices.ContainsFunc(sought.Lines, isNamed)
	})
	constants, _ := pool()
	declared, _ := fields()
	finder, layouts := newMeetingFinder(constants, declared), map[jdwp.ID]layout{}
	together(methods, func(m jdwp.Member) func() {
		reply := all.conn.Bytecode(id, m.ID)
		return func() {
			code, _ := reply()
			layouts[m.ID] = finder.in(code, m.Modifiers&jdwp.Synchronized != 0)
		}
	})
	takesAll := origin == probes.Own || sought.Every || !sought.Profile
	methods = slices.DeleteFunc(methods, func(m jdwp.Member) bool { return !takesAll && len(layouts[m.ID].meetings) == 0 })
	together(methods, func(m jdwp.Member) func() { return all.askLines(c, m.ID) })
	for _, m := range methods {
		for _, b := range c.points(m, layouts[m.ID]) {
			b.point.Origin = origin
			if sought.Profile && (takesAll || b.point.Meets) || slices.ContainsFunc(sought.Lines, b.isAt) {
				found = append(found, b)
			}
		}
	}
	if origin == probes.Own && len(methods) > 0 && (c.file == "" || len(c.lines[methods[0].ID]) == 0) && !strings.Contains(name, "$") {
		all.process.Post(func() { all.process.Lacks(name, "it was compiled with no line numbers") })
	}
	return found
}

// isAt also holds where the method has only moved.
func (b *breakpoint) isAt(line runtimes.Line) bool {
	return probes.Partner{Site: line.Location, Anchor: line.Anchor, N: 1}.Is(b.point.Location, b.point.Anchor)
}

// points returns one at the beginning of each line of a method. A line such as `if (open) queue.add(x);`
// has another just past its test.
func (c *class) points(m jdwp.Member, code layout) (all []*breakpoint) {
	lines := c.lines[m.ID]
	if len(lines) == 0 || c.file == "" {
		return nil
	}
	anchor := anchorOf(lines, m.Signature)
	at := func(instruction int64, line int) *breakpoint {
		b := &breakpoint{at: jdwp.Location{Class: c.id, Method: m.ID, Index: instruction}}
		b.point.Location, b.point.Anchor = probes.Location{File: c.file, Line: line, Function: c.name + "." + m.Name}, anchor
		return b
	}
	for _, line := range lines {
		all = append(all, at(line.Index, line.Number))
	}
	for _, meeting := range code.meetings {
		if entry := entryAt(lines, meeting); entry >= 0 {
			all[entry].point.Meets = true
		}
	}
	tests := map[int]int{} // by line
	for _, past := range code.pastTests {
		entry := entryAt(lines, past)
		if entry < 0 || lines[entry].Index == past {
			continue
		}
		line := lines[entry].Number
		within := at(past, line)
		within.point.Detail = "past its test"
		if tests[line]++; tests[line] > 1 {
			within.point.Detail += " " + strconv.Itoa(tests[line])
		}
		within.point.Meets = slices.ContainsFunc(code.meetings, func(meeting int64) bool { return meeting >= past && entryAt(lines, meeting) == entry })
		all = append(all, within)
	}
	return all
}

func anchorOf(lines []jdwp.Line, signature string) probes.Anchor {
	first := slices.MinFunc(lines, func(a, b jdwp.Line) int { return cmp.Compare(a.Number, b.Number) }).Number
	shape := []byte(signature)
	for _, line := range lines {
		shape = binary.AppendUvarint(shape, uint64(line.Number-first))
	}
	return probes.Anchor{First: first, Shape: crc32.ChecksumIEEE(shape)}
}
