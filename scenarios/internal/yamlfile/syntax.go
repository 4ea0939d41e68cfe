package yamlfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	// Unrendered is the message for a template of Helm's or the like.
	Unrendered = "this is a template that has not been rendered; " +
		"render it first, as with `helm template`, and name the result"
	// OddSpaceMessage is the message for a line that matches [OddSpace].
	OddSpaceMessage = "this line has a no-break space in its indentation or beside its colon; YAML needs plain spaces"

	unrenderedOrUnquoted = Unrendered + `, or put a value that begins with { in "quotes"`
	noBreakSpace         = "\u00a0"
	unknownAnchor        = "unknown anchor"
)

var (
	// HelmAction matches what only Helm would fill in. Other programs read {{ }} from their own arguments.
	HelmAction = regexp.MustCompile(`\{\{[^{}]*(\.(Values|Release|Chart)\.|\binclude ")`)
	// OddSpace matches a line with a no-break space where a plain one was meant. That can be valid YAML.
	OddSpace = regexp.MustCompile(`^[ -]*(\x{a0}|[\w./<-]+(:\x{a0}|\x{a0}+:))`)
)

// slips are the likely causes of a syntax error, each known by a line near to it and by what the
// parser says.
var slips = []struct {
	line, says *regexp.Regexp
	message    string
}{
	{HelmAction, anything, Unrendered},
	{regexp.MustCompile(`^[\s-]*([\w./-]+:\s+)?\{[{%]`), anything, unrenderedOrUnquoted},
	{
		regexp.MustCompile(`^[ -]*\t`), regexp.MustCompile(`a tab|cannot start any token`),
		"this line is indented with a tab; YAML needs spaces",
	},
	{OddSpace, anything, OddSpaceMessage},
	{regexp.MustCompile("^```"), anything, "this line is a fence of Markdown; remove it"},
	{regexp.MustCompile(`^\s*//`), anything, "neither YAML nor JSON has // comments; remove this line"},
	{
		regexp.MustCompile(`[{\[][^"']*(\{id\}|\$\{)|(: |- |\[)\*[./*]`), anything,
		`this line has a value that holds { or begins with *; put it in "quotes"`,
	},
}

// The parser exports no type for its errors, so they are read from their text.
var (
	anything = regexp.MustCompile(``)
	position = regexp.MustCompile(`(line|offset) (\d+)(?:, column \d+)?: |<unknown position>: `)
)

// explain words an error of the parser.
func (f *File) explain(err error) error {
	first, last, says := f.locate(err)
	switch {
	case strings.HasPrefix(says, unknownAnchor):
		return errorAt(f.Name, last, `this line refers to an anchor that is not defined above it; `+
			`define it, or put a value that begins with * in "quotes"`)
	case strings.HasPrefix(says, "control characters"):
		return errorAt(f.Name, last, "this line has a control character, which YAML forbids; remove it")
	}
	// The slip is most often where the parser stopped, but it can be just before the construct.
	lines := strings.Split(f.Text, "\n")
	for line := last; line >= max(1, first-2); line-- {
		for _, slip := range slips {
			if slip.says.MatchString(says) && slip.line.MatchString(lines[line-1]) {
				return errorAt(f.Name, line, slip.message)
			}
		}
	}
	const check = "not valid YAML: %s; check the indentation, colons and quotes %s"
	switch {
	case says == "could not find expected ':'": // it has looked for that on the next line
		return errorAt(f.Name, first, "this line has no colon, or no space after it; write it as `key: value`")
	case strings.Contains(err.Error(), "quoted scalar"): // an open quote runs on to the end
		return errorAt(f.Name, first, fmt.Sprintf(check, says, "from this line on"))
	case first < last:
		return errorAt(f.Name, last, fmt.Sprintf(check, says, fmt.Sprintf("from line %d to here", first)))
	}
	return errorAt(f.Name, last, fmt.Sprintf(check, says, "here"))
}

// locate splits an error of the parser into the line where the construct began, the line where it
// could not go on, and what it says.
func (f *File) locate(err error) (first, last int, says string) {
	parts := position.Split(strings.TrimPrefix(err.Error(), "yaml: "), -1)
	says = parts[len(parts)-1]
	countsFromZero := strings.HasSuffix(fmt.Sprintf("%T", err), ".ParserError") && !strings.HasPrefix(says, unknownAnchor)
	var lines []int
	for _, match := range position.FindAllStringSubmatch(err.Error(), -1) {
		line, _ := strconv.Atoi(match[2])
		switch {
		case match[1] == "offset":
			line = strings.Count(f.Text[:min(line, len(f.Text))], "\n") + 1
		case countsFromZero:
			line++
		}
		lines = append(lines, min(max(line, 1), f.lastLine()))
	}
	if lines == nil {
		lines = []int{1}
	}
	return lines[0], lines[len(lines)-1], says
}
