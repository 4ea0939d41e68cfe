// Package mangled makes the linker's names of C++ and Rust functions readable.
package mangled

import (
	"strings"

	"github.com/ianlancetaylor/demangle"
)

const (
	maxMangled = 4 << 10
	// maxLengthBits bounds a readable name, which can double with each few bytes of a mangled one.
	maxLengthBits = 10
)

// Readable returns a function's qualified name. It has no parameters, template arguments or
// hash, so all instances of a function have one name, in every build. A name that is not
// mangled, or cannot be read, loses only the suffix that an optimiser gave it.
func Readable(name string) (readable string) {
	if !strings.HasPrefix(name, "_Z") && !strings.HasPrefix(name, "_R") {
		return withoutClone(name)
	}
	if len(name) > maxMangled {
		return name[:1<<maxLengthBits]
	}
	defer func() {
		if recover() != nil {
			readable = name
		}
	}()
	return demangle.Filter(withoutClone(name), demangle.NoParams, demangle.NoEnclosingParams,
		demangle.NoTemplateParams, demangle.NoClones, demangle.MaxLength(maxLengthBits))
}

func withoutClone(name string) string {
	for _, mark := range []string{".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".llvm."} {
		// Rust writes "::" as "..", so a mark after a dot is the name of a module.
		if at := strings.LastIndex(name, mark); at > 0 && name[at-1] != '.' {
			name = name[:at]
		}
	}
	return name
}
