package reports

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
		lines[i] = oneLine(line)
		if trimmed := strings.TrimSpace(lines[i]); strings.HasPrefix(trimmed, "::") {
			lines[i] = strings.Replace(lines[i], "::", `\::`, 1)
		}
	}
	return strings.Join(lines, "\n")
}

// oneLine spells out every character that does not print as itself.
func oneLine(text string) string {
	var b strings.Builder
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

// clip shortens text to at most n characters.
func clip(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}
