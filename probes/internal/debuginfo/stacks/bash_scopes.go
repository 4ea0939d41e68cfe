//go:build linux

package stacks

import (
	"iter"
	"slices"
	"strings"
)

// bashScope is the part of bash's native stack that runs one function, string or script.
type bashScope struct {
	kind scopeKind
	// executes is whether it is at a command. Else it reads one, begins or ends.
	executes bool
	// callee is the function of bash to which its innermost command has handed the work, if any.
	callee string
	// parses is whether that has gone back into the parser, which moves lines and inputs.
	parses bool
	// isRunning is set if it was stopped at any instruction, and not in a system call.
	isRunning bool
}

type scopeKind int

const (
	functionScope scopeKind = iota
	stringScope             // a sourced file is run as a string too
	scriptScope
)

// scopes gives the innermost first. Even a stripped bash exports the names of most of its
// functions, for the builtins that it can load.
func (b *bash) scopes(r Registers, exact bool) iter.Seq[bashScope] {
	return func(yield func(bashScope) bool) {
		scope := bashScope{isRunning: exact}
		for w := b.process.walk(r, exact); w.next(); {
			if w.exact && w.depth > 1 && !scope.executes {
				scope.callee = "" // that was a signal's handler
			}
			if !w.region.isProgram {
				continue
			}
			kind, isOutermost := b.scopeKindOf(w)
			if !isOutermost {
				scope.add(w.spot.function())
				continue
			}
			scope.kind = kind
			if !yield(scope) {
				return
			}
			scope = bashScope{}
		}
	}
}

// add takes in the next native frame outwards.
func (s *bashScope) add(function string) {
	switch {
	case s.executes || function == "":
	case function == "execute_command_internal":
		s.executes = true
	case strings.HasPrefix(function, "execute_"): // its parts, which have names if not stripped
	default:
		s.callee = function
		s.parses = s.parses || strings.HasPrefix(function, "parse_string")
	}
}

// scopeKindOf reports whether a native frame is the outermost of a scope.
func (b *bash) scopeKindOf(w *walk) (kind scopeKind, isOutermost bool) {
	switch function := w.spot.function(); {
	case function == "reader_loop":
		return scriptScope, true
	case function == "parse_and_execute":
		return stringScope, true
	case function == "" && w.spot.rule != nil:
		return functionScope, slices.Contains(b.functionRunners, w.region.Bias+w.spot.rule.Entry)
	default:
		name, _, _ := strings.Cut(function, ".") // a compiler's copy has a suffix
		return functionScope, name == "execute_function"
	}
}

// findFunctionRunners finds execute_function, which is not exported, among what its exported
// wrapper calls. It is never inlined, since it calls setjmp. The others there have names.
func (b *bash) findFunctionRunners() (entries []uint64) {
	const maxWrapper = 4096
	start, size, found := b.program.functionAt(b.program.address("execute_shell_function"))
	if !found || size > maxWrapper {
		return nil
	}
	code := b.memory.bytes(start, size)
	for i := range code {
		if target, isCall := callTarget(code[i:], start+uint64(i)); isCall {
			entries = append(entries, target)
		}
	}
	return entries
}
