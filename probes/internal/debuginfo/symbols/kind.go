package symbols

import (
	"slices"
	"strings"
)

// Kind is what sort of code a module holds.
type Kind int

// The kinds of module.
const (
	Native Kind = iota // C, C++, Rust and their like
	Go                 // with or without cgo
	System             // the C or C++ library, the loader, a sanitizer
	Bash
	Python
	JVM
	Node
	Interpreter // any other
)

// signature is how one piece of software is recognised. Any one of its fields is enough.
type signature struct {
	kind    Kind
	stems   []string // of its soname; see stem
	exports []string // all of them
	// entry is a function that only its launcher calls, and a program that embeds it does not.
	entry string
	needs []string // the stems of libraries that only its own parts need
}

var signatures = []signature{
	{kind: System, stems: []string{
		"libc", "libm", "libmvec", "libdl", "librt", "libpthread", "libutil", "libresolv", "libanl",
		"libnss_files", "libnss_dns", "libnss_compat", "ld", "ld64", "linux",
		"libgcc_s", "libstdc++", "libc++", "libc++abi", "libunwind", "libatomic", "libgomp",
		"libasan", "libtsan", "liblsan", "libubsan", "libhwasan", "libclang_rt",
		"libstd", // Rust's
	}},
	{kind: System, exports: []string{"__libc_start_main", "malloc", "_dlstart"}}, // musl may have no soname
	{kind: Bash, exports: []string{"execute_command", "shell_variables", "parse_and_execute"}},
	{kind: Python, exports: []string{"Py_Initialize", "PyEval_EvalCode"}, entry: "Py_BytesMain"},
	{kind: Python, entry: "Py_Main"},
	{
		kind:  JVM,
		stems: []string{"libjvm", "libjli", "libjava", "libjsig", "libjimage"},
		entry: "JLI_Launch",
		needs: []string{"libjava"},
	},
	{kind: JVM, exports: []string{"JNI_CreateJavaVM"}},
	{kind: Node, stems: []string{"libnode"}, exports: []string{"napi_module_register", "uv_run"}},
	{kind: Node, entry: "_ZN4node5StartEiPPc"}, // node::Start
	{kind: Interpreter, exports: []string{"ruby_init", "rb_eval_string"}, entry: "ruby_run_node"},
	{kind: Interpreter, exports: []string{"perl_run", "perl_parse"}, entry: "perl_run"},
	{kind: Interpreter, exports: []string{"zend_execute", "php_module_startup"}},
	{kind: Interpreter, exports: []string{"Tcl_CreateInterp", "Tcl_MainEx"}, entry: "Tcl_MainEx"},
	{kind: Interpreter, exports: []string{"zsh_main"}},
	{kind: Interpreter, exports: []string{"erts_exit", "enif_alloc"}},
	{kind: Interpreter, exports: []string{"coreclr_initialize"}},
}

func (m *Module) findKind() Kind {
	if m.isGo() {
		return Go
	}
	own := stem(m.file.Soname())
	needed := m.file.Needed()
	for _, candidate := range signatures {
		needs := func(library string) bool { return slices.Contains(candidate.needs, stem(library)) }
		if slices.Contains(candidate.stems, own) || slices.ContainsFunc(needed, needs) ||
			m.exportsAll(candidate.exports) || m.isExecutable() && m.exported().Imports(candidate.entry) {
			return candidate.kind
		}
	}
	return Native
}

func (m *Module) isGo() bool {
	if len(m.file.Sections) == 0 {
		_, found := findBuildInfo(m.file)
		return found
	}
	return m.file.Section(".go.buildinfo") != nil || m.file.Section(".gopclntab") != nil
}

func (m *Module) exportsAll(names []string) bool {
	for _, name := range names {
		if _, found := m.exported().Address(name); !found {
			return false
		}
	}
	return len(names) > 0
}

// stem returns a library's name without its version or machine: "ld" of "ld-linux-x86-64.so.2".
func stem(soname string) string {
	name, _, _ := strings.Cut(soname, ".")
	for _, prefix := range []string{"ld-", "linux-", "libstd-"} {
		if strings.HasPrefix(name, prefix) {
			return strings.TrimSuffix(prefix, "-")
		}
	}
	return name
}
