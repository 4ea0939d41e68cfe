package words

import (
	"strconv"
	"strings"
	"unicode"
)

// Plain makes text safe to print, keeping its lines: nothing in the result can
// act as a terminal escape or as a GitHub workflow command.
func Plain(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = OneLine(line)
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, "::", `\::`, 1)
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n")
}

// OneLine spells out every character that does not print as itself.
func OneLine(text string) string {
	var b strings.Builder
	// GitHub's runner reads ##[ as a command wherever it stands in a line.
	for _, r := range strings.ReplaceAll(text, "##[", `##\[`) {
		switch {
		case r == '\t':
			b.WriteByte(' ')
		case unicode.IsGraphic(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// Clip shortens text to at most n characters.
func Clip(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}
