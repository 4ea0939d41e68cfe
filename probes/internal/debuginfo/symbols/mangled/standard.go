package mangled

import (
	"slices"
	"strings"
)

var (
	cppNamespaces = []string{"std", "__gnu_cxx", "__cxxabiv1"}
	rustCrates    = []string{"std", "core", "alloc"}
)

// IsStandard reports whether the linker's name is that of a function in the standard library of
// C++ or Rust, much of which is compiled into each program.
func IsStandard(name string) bool {
	readable := Readable(name)
	if !IsRust(name) {
		return isIn(cppNamespaces, readable)
	}
	// A program may implement its own trait for a standard type: "<Type as Trait>::method".
	if implemented, found := strings.CutPrefix(readable, "<"); found {
		_, trait, hasTrait := strings.Cut(implemented, " as ")
		return isIn(rustCrates, implemented) && (!hasTrait || isIn(rustCrates, trait))
	}
	return isIn(rustCrates, readable)
}

func isIn(namespaces []string, readable string) bool {
	outermost, _, found := strings.Cut(readable, "::")
	return found && slices.Contains(namespaces, outermost)
}

// IsRust knows Rust's older names, which are those of C++, by the hash that ends them.
func IsRust(name string) bool {
	const hash = "17h0123456789abcdefE"
	name = withoutClone(name)
	end := name[max(len(name)-len(hash), 0):]
	hasHash := strings.HasPrefix(end, "17h") && strings.HasSuffix(end, "E")
	return hasHash || strings.HasPrefix(name, "_R")
}
