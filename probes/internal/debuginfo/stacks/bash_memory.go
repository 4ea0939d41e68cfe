//go:build linux

package stacks

import (
	"hash/fnv"
	"math"
)

// bashGlobals are the addresses of the variables that are read of bash.
type bashGlobals struct {
	line, lastBegunLine, lineBase uint64
	command                       uint64 // the text of the last that was begun
	interactive                   uint64
	input, outerInputs            uint64
	variables, definitions        uint64
	scriptName, scriptDescriptor  uint64
	folder                        uint64
}

func findBashGlobals(program Loaded) (g bashGlobals, ok bool) {
	ok = true
	find := func(name string) uint64 {
		address := program.address(name)
		ok = ok && address != 0
		return address
	}
	g = bashGlobals{
		line:             find("line_number"),
		lastBegunLine:    find("line_number_for_err_trap"),
		lineBase:         find("line_number_base"),
		command:          find("the_printed_command"),
		interactive:      find("interactive_shell"),
		input:            find("bash_input"),
		outerInputs:      find("stream_list"),
		variables:        find("global_variables"),
		definitions:      find("shell_function_defs"),
		scriptName:       find("shell_script_filename"),
		scriptDescriptor: find("default_buffered_input"),
		folder:           find("the_current_working_directory"),
	}
	return g, ok
}

// bashInput is a file or a string that bash takes commands from.
type bashInput struct {
	name      string
	outerLine int // at which the input around it was left
}

// inputs returns the innermost first. It leaves out the outermost, which is the script.
func (b *bash) inputs() (inputs []bashInput) {
	const (
		inputName  = 8 // in a BASH_INPUT
		savedInput = 8 // in a STREAM_SAVER, which begins with the link to the next
		savedLine  = 48
	)
	input := b.globals.input
	saved := b.memory.word(b.globals.outerInputs)
	for saved != 0 && len(inputs) < maxDepth {
		name := b.memory.text(b.memory.word(input + inputName))
		inputs = append(inputs, bashInput{name: name, outerLine: b.memory.int(saved + savedLine)})
		input = saved + savedInput
		saved = b.memory.word(saved)
	}
	return inputs
}

// lookUp returns what one of bash's hash tables has under a key, or 0.
func (b *bash) lookUp(table uint64, key string) uint64 {
	const (
		bucketCount = 8 // in a HASH_TABLE, which begins with the address of its buckets
		itemKey     = 8 // in a BUCKET_CONTENTS, which begins with the link to the next
		itemData    = 16
	)
	buckets := b.memory.int(table + bucketCount)
	if buckets <= 0 {
		return 0
	}
	hash := fnv.New32()
	_, _ = hash.Write([]byte(key)) // which cannot fail
	bucket := uint64(hash.Sum32()) % uint64(buckets)
	item := b.memory.word(b.memory.word(table) + bucket*wordSize)
	for range maxDepth {
		if item == 0 {
			break
		}
		if b.memory.holds(b.memory.word(item+itemKey), key+"\x00") {
			return b.memory.word(item + itemData)
		}
		item = b.memory.word(item)
	}
	return 0
}

// array returns the values of a global array that has no gaps, or nil.
func (b *bash) array(name string) (values []string) {
	const (
		contextTable  = 32 // in a VAR_CONTEXT
		variableValue = 8  // in a SHELL_VAR
		elementValue  = 8  // in an ARRAY_ELEMENT, which begins with its index
		elementNext   = 16
	)
	table := b.memory.word(b.memory.word(b.globals.variables) + contextTable)
	head := b.arrayHead(b.memory.word(b.lookUp(table, name) + variableValue))
	element := b.memory.word(head + elementNext)
	for element != head {
		index, ok := b.memory.Word(element)
		if !ok || index != uint64(len(values)) || index == maxDepth {
			return nil
		}
		values = append(values, b.memory.text(b.memory.word(element+elementValue)))
		element = b.memory.word(element + elementNext)
	}
	return values
}

// arrayHead returns the element that closes an array's ring, which has the index -1, or else 0.
func (b *bash) arrayHead(array uint64) uint64 {
	const sinceBash52, before = 16, 24
	for _, offset := range [...]uint64{sinceBash52, before} {
		if head := b.memory.word(array + offset); b.memory.word(head) == math.MaxUint64 {
			return head
		}
	}
	return 0
}

// definitionLine returns the line at which bash takes a function's definition to begin, or 0.
func (b *bash) definitionLine(function string) int {
	const line = 4 // in a FUNCTION_DEF
	return b.memory.int(b.lookUp(b.memory.word(b.globals.definitions), function) + line)
}
