package draft

import (
	"regexp"
	"strings"
)

// This file turns one name of a file, or one line, into a pattern for all of its kind, and picks out its id.

const (
	anyID    = "[0-9a-f-]+"
	anyValue = `[\w-]+`
	// JobNouns are what a program may call a piece of its work.
	JobNouns = `job|task|message|item|order|batch|event|record`
)

var (
	varying   = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]*[0-9][0-9a-f]*\b|[0-9]+`)
	globChars = regexp.MustCompile(`[*?\[\]{}\\]`)
	firstWord = regexp.MustCompile(`[A-Za-z]{3}`)
	// logHead matches what a logger puts before a message: the time, the thread, and the place in the source.
	logHead = regexp.MustCompile(`(?i)\d+[-/]\d\d[-/]\d+|\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?|\b[a-z]{3} +\d+ \d\d:[\d:.]+|` +
		`(thread|worker|pool|pid|process|exec|executor)[-_=#:]\d+(_\d+)?|(thread|worker) \d+|\[\d+\]|\.[a-z]+:\d+`)

	// A line in JSON or logfmt has its message and its id in fields, among others that come and go.
	messageField = regexp.MustCompile(`\b(msg|message|event)(": ?|=)("[^"]*"|\S+)`)
	idFields     = []*regexp.Regexp{
		regexp.MustCompile(`(?i)\b(?:` + JobNouns + `)[_.]?id(?:": ?|=)"?(` + anyValue + `)`),
		regexp.MustCompile(`(?i)\b(?:` + JobNouns + `|id)(?:": ?|=)"?([\w-]*\d[\w-]*)`),
		regexp.MustCompile(`\b\w+(?:_id|Id|ID)(?:": ?|=)"?(` + anyValue + `)`),
	}
)

func named(id string) string { return "(?P<id>" + id + ")" }

func fileShape(file string, stable func(string) bool) (glob, id string) {
	escape := func(text string) string { return globChars.ReplaceAllString(text, `\$0`) }
	names := strings.Split(file, "/")
	last := len(names) - 1
	for i, name := range names[:last] {
		if names[i] = escape(name); !stable(name) {
			names[i] = "*"
		}
	}
	base := names[last]
	switch spans := varying.FindAllStringIndex(base, -1); {
	case len(spans) > 0:
		from := spans[0][0]
		to := spans[len(spans)-1][1]
		id = base[from:to]
		names[last] = escape(base[:from]) + "{id}" + escape(base[to:])
	case !stable(base):
		id, names[last] = base, "{id}"
	default:
		names[last] = escape(base)
	}
	return strings.Join(names, "/"), id
}

func lineShape(line string) (pattern, id string) {
	message := messageField.FindStringIndex(line)
	if message == nil {
		return textShape(line)
	}
	if pattern, id = textShape(line[message[0]:message[1]]); id != "" {
		return pattern, id
	}
	for _, idField := range idFields {
		if at := idField.FindStringSubmatchIndex(line); at != nil {
			field, id := regexp.QuoteMeta(line[at[0]:at[2]])+named(anyValue), line[at[2]:at[3]]
			if at[0] < message[0] {
				return field + ".*" + pattern, id
			}
			return pattern + ".*" + field, id
		}
	}
	return pattern, ""
}

// textShape takes for the id the first number that follows a word, and is no part of the logger's head.
func textShape(line string) (pattern, id string) {
	const longest = 60
	zero := func(s string) string { return strings.Repeat("0", len(s)) }
	line = withoutHead(line)
	if word := firstWord.FindStringIndex(varying.ReplaceAllStringFunc(line, zero)); word != nil {
		line = line[word[0]:]
	}
	clipped := func(text string) string {
		return regexp.QuoteMeta(strings.ToValidUTF8(text[:min(len(text), longest)], ""))
	}
	span := varying.FindStringIndex(line)
	if span == nil || span[0] >= longest {
		return clipped(line), ""
	}
	rest := line[span[1]:]
	if next := varying.FindStringIndex(rest); next != nil {
		rest = rest[:next[0]]
	}
	rest = rest[:min(len(rest), max(longest/4, longest-span[1]))]
	return regexp.QuoteMeta(line[:span[0]]) + named(anyID) + clipped(rest), line[span[0]:span[1]]
}

// withoutHead cuts each part of a head that a word and a further number follow. So "worker 7 started" keeps its id.
func withoutHead(line string) string {
	for {
		head := logHead.FindStringIndex(line)
		if head == nil || varying.MatchString(line[:head[0]]) && firstWord.MatchString(line[:head[0]]) {
			return line
		}
		rest := line[head[1]:]
		isTime := strings.ContainsAny(line[head[0]:head[1]], ":/") || !firstWord.MatchString(line[head[0]:head[1]])
		if !firstWord.MatchString(rest) || !isTime && !varying.MatchString(rest) {
			return line
		}
		line = rest
	}
}
