package scenarios

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/racewindow/racewindow/probes"
)

const longestDuration = 24 * time.Hour

// Duration is a length of time, written with its unit: 5ms, 1.5s, "5 ms".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText writes the duration with its unit.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText refuses a number with no unit, unless that is 0.
func (d *Duration) UnmarshalText(text []byte) error {
	compact := strings.Join(strings.Fields(string(text)), "")
	parsed, err := time.ParseDuration(compact)
	if _, notNumber := strconv.ParseFloat(compact, 64); err != nil && notNumber == nil {
		return fmt.Errorf("%q has no unit; write %sms or %[2]ss", text, compact)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%q is not a duration; write a number and a unit (us, ms, s or m), such as 1.5s", text)
	case parsed < 0 || parsed > longestDuration:
		return fmt.Errorf("%q is not between 0s and %v", text, longestDuration)
	}
	*d = Duration(parsed)
	return nil
}

// Size is an amount of memory, written with its unit: 512MiB, 8g. Each unit is 1,024 of the one below.
type Size probes.Bytes

// MarshalText writes the size with its unit.
func (s Size) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%dMiB", s/units.MiB), nil }

// UnmarshalText refuses a size so small that its unit must have been forgotten.
func (s *Size) UnmarshalText(text []byte) error {
	compact := strings.Join(strings.Fields(string(text)), "")
	if strings.HasSuffix(compact, "i") { // as Kubernetes writes it
		compact += "B"
	}
	bytes, err := units.RAMInBytes(compact)
	if err != nil || bytes < units.MiB {
		return fmt.Errorf("%q is not an amount of memory; write a number and a unit, such as 512MiB or 8GiB", text)
	}
	*s = Size(bytes)
	return nil
}

// Range is one duration, or all from Min to Max: 0ms..20ms.
type Range struct{ Min, Max Duration }

func (r Range) String() string {
	if r.Min == r.Max {
		return r.Min.String()
	}
	return r.Min.String() + ".." + r.Max.String()
}

// MarshalText writes the range as a scenario spells it.
func (r Range) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads MIN..MAX, or one duration.
func (r *Range) UnmarshalText(text []byte) error {
	low, high, isRange := strings.Cut(string(text), "..")
	if !isRange {
		high = low
	}
	if strings.HasPrefix(high, ".") { // 1ms...5s is no way to say half a second
		return fmt.Errorf("%q has three dots; a range has two, as in 0ms..20ms", text)
	}
	if err := r.Min.UnmarshalText([]byte(low)); err != nil {
		return err
	}
	if err := r.Max.UnmarshalText([]byte(high)); err != nil {
		return err
	}
	if r.Min > r.Max {
		return fmt.Errorf("%q runs backwards; put the shorter time first", text)
	}
	return nil
}

// Ending is an exit code, such as 0, or a signal to die of, such as TERM.
type Ending probes.Status

func (e Ending) String() string {
	if e.Signal != "" {
		return "SIG" + string(e.Signal)
	}
	return strconv.Itoa(e.Code)
}

// MarshalText writes the code, or the signal's name.
func (e Ending) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText takes a number for an exit code: 143 is not death by TERM.
func (e *Ending) UnmarshalText(text []byte) error {
	if code, err := strconv.ParseUint(string(text), 10, 8); err == nil {
		*e = Ending{Code: int(code)}
		return nil
	}
	if _, err := strconv.Atoi(string(text)); err == nil || e.Signal.UnmarshalText(text) != nil {
		return fmt.Errorf("%q is neither an exit code from 0 to 255 nor a signal's name", text)
	}
	return nil
}

// Command is a program and its arguments.
type Command []string

func (c Command) String() string {
	words := make([]string, len(c))
	for i, word := range c {
		var err error
		if words[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

// splitCommand splits as a shell would, and refuses all else that a shell
// would do: passing "&&" or "$HOME" on as a word would run something unmeant.
func splitCommand(text string) (Command, error) {
	if strings.ContainsRune(text, '\u00a0') {
		return nil, errors.New("the command has a no-break space, which splits no words; " +
			"use a plain one, or write the command as a list")
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, fmt.Errorf("cannot split the command: %w", err)
	}
	if len(file.Stmts) == 0 {
		return nil, errors.New("the command is empty")
	}
	statement := file.Stmts[0]
	call, plain := statement.Cmd.(*syntax.CallExpr)
	plain = plain && len(file.Stmts) == 1 && !statement.Background && !statement.Negated
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node.(type) {
		case nil, *syntax.File, *syntax.Stmt, *syntax.CallExpr, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			plain = false
		}
		return plain
	})
	if !plain {
		return nil, errors.New("the command needs a shell (for $, |, &&, > or NAME=value), and none runs; " +
			"write sh -c '…' with single quotes, or put variables in target.env")
	}
	return expand.Fields(&expand.Config{}, call.Args...)
}
