package compose

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	lineNumber   = regexp.MustCompile(`line (\d+)`)
	syntaxPrefix = regexp.MustCompile(`^yaml: (.*(line \d+(, column \d+)?|offset \d+|<unknown position>): )?`)
	oddIndent    = regexp.MustCompile("^[ -]*[\t\u00a0]")
	oddSpace     = regexp.MustCompile("^[ -]*[\\w.<-]+(:\u00a0|\u00a0+:)")
	unknownAlias = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
	unprintable  = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]`)
)

var errOddSpace = errors.New("this key has a no-break space beside its colon; YAML needs a plain one")

// syntaxError words what the YAML parser says. That names the line where the construct began,
// and then the line where it could not go on.
func syntaxError(file *source, err error) error {
	message := syntaxPrefix.ReplaceAllString(err.Error(), "")
	var numbers []int
	for _, match := range lineNumber.FindAllStringSubmatch(err.Error(), -1) {
		number, _ := strconv.Atoi(match[1])
		numbers = append(numbers, number+lineOffset(err))
	}
	alias := unknownAlias.FindStringSubmatch(message)
	for i, line := range strings.Split(file.text, "\n") {
		isNear := len(numbers) > 0 && i+1 >= numbers[0] && i <= numbers[len(numbers)-1]
		switch {
		case isNear && oddIndent.MatchString(line):
			return errorAt(file.at(i+1), "this line is indented with a tab or a no-break space; YAML needs plain spaces")
		case isNear && strings.HasPrefix(line, "```"):
			return errorAt(file.at(i+1), "this line is a fence of Markdown; remove it")
		case isNear && oddSpace.MatchString(line):
			return errorAt(file.at(i+1), "%w", errOddSpace)
		case unprintable.MatchString(line):
			return errorAt(file.at(i+1), "this line has a control character; remove it")
		case alias != nil && strings.Contains(line, "*"+alias[1]):
			return errorAt(file.at(i+1), `this line refers to an anchor that is not defined above it; `+
				`define it, or put a value that begins with * in "quotes"`)
		}
	}
	const next = "check the indentation, colons and quotes"
	if len(numbers) == 0 {
		return errorAt(file.at(0), "not valid YAML: %s; %s", message, next)
	}
	first := numbers[0]
	last := min(numbers[len(numbers)-1], file.lastLine())
	if message == "could not find expected ':'" { // the parser has looked for it on the next line
		return errorAt(file.at(first), "this line has no colon, or no space after it; write it as `key: value`")
	}
	if first < last {
		return errorAt(file.at(last), "not valid YAML: %s; %s from line %d to here", message, next, first)
	}
	return errorAt(file.at(last), "not valid YAML: %s; %s here", message, next)
}

// lineOffset is 1 for an error of the parser, which counts lines from 0 where the scanner counts
// from 1. The package exports the type of neither.
func lineOffset(err error) int {
	if strings.HasSuffix(fmt.Sprintf("%T", err), ".ParserError") {
		return 1
	}
	return 0
}
