package symbols_test

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"
)

// tinyGo describes a Go program of a kilobyte, which no linker would make. It has one segment,
// and one function:
//
//	10 func main() {
//	11 	first()
//	12 	bump() // inlined; it is declared at line 20, and its code is at line 21
//	13 }
type tinyGo struct {
	release      string
	funcDataWord int // of runtime.moduledata
	addedWords   int // at the start of that
}

var tinyGo126 = tinyGo{release: "go1.26.0", funcDataWord: 40}

// Where its parts are, in the file and in memory alike.
const (
	tinyText      = 0x080
	tinyTextEnd   = tinyText + 16
	tinyTree      = 0x0a0
	tinyBuildInfo = 0x0c0
	tinyModule    = 0x180
	tinyTable     = 0x380
)

// encode lays out values of a fixed size, one after the other.
func encode(values ...any) (content []byte) {
	for _, value := range values {
		var err error
		if content, err = binary.Append(content, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
	return content
}

func (t tinyGo) bytes() []byte {
	table, functions := tinyLineTable()
	content := append(make([]byte, tinyTable), table...)
	copy(content, tinyHeaders(uint64(len(content))))
	copy(content[tinyText:], strings.Repeat("\x90", tinyTextEnd-tinyText))
	// The ID of the inlined function, its name, where it was called, and its first line.
	copy(content[tinyTree:], encode([]uint32{0, uint32(len("main.main\x00")), 4, 20}))
	copy(content[tinyBuildInfo:], t.buildInfo())

	module := make([]uint64, 60)
	module[0] = tinyTable
	module[1] = tinyTable + 72 // the names
	module[13] = tinyTable + functions
	module[14] = uint64(len(table)) - functions
	module[20] = tinyText
	module[21] = tinyTextEnd
	module[22] = tinyText
	module[t.funcDataWord] = tinyTree
	copy(content[tinyModule:], encode(slices.Insert(module, 1, make([]uint64, t.addedWords)...)))
	return content
}

func tinyHeaders(size uint64) []byte {
	header := elf.Header64{
		Type:      uint16(elf.ET_EXEC),
		Machine:   uint16(elf.EM_X86_64),
		Version:   uint32(elf.EV_CURRENT),
		Phoff:     uint64(binary.Size(elf.Header64{})),
		Phentsize: uint16(binary.Size(elf.Prog64{})),
		Phnum:     1,
	}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	segment := elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_W | elf.PF_X), Filesz: size, Memsz: size}
	return encode(header, segment)
}

func (t tinyGo) buildInfo() []byte {
	info := append([]byte("\xff Go buildinf:\x08\x02"), make([]byte, 16)...)
	fence := strings.Repeat("-", 16)
	modules := "path\tshop\nmod\tshop\t(devel)\t\ndep\tqueue\tv1.2.3\t\n"
	for _, text := range []string{t.release, fence + modules + fence} {
		info = binary.AppendUvarint(info, uint64(len(text)))
		info = append(info, text...)
	}
	return info
}

// tinyLineTable returns the table, and the offset of its functions.
func tinyLineTable() (table []byte, functions uint64) {
	values := []byte{0}
	// addValues takes pairs of a change in value and a number of bytes. Values begin at -1.
	addValues := func(pairs ...[2]int64) (offset uint32) {
		offset = uint32(len(values))
		for _, pair := range pairs {
			values = binary.AppendVarint(values, pair[0])
			values = binary.AppendUvarint(values, uint64(pair[1]))
		}
		values = append(values, 0)
		return offset
	}
	stack := addValues([2]int64{1, 2}, [2]int64{8, 14})
	files := addValues([2]int64{1, 16})
	lines := addValues([2]int64{11, 2}, [2]int64{1, 2}, [2]int64{1, 2}, [2]int64{9, 4}, [2]int64{-8, 6})
	scopes := addValues([2]int64{0, 6}, [2]int64{1, 4}, [2]int64{-1, 6})

	const absent = 0xffffffff
	index := []uint32{0, 32, tinyTextEnd - tinyText, 0, tinyTextEnd - tinyText, 0, 0, 0}
	// The ID of the last function says which ID wrappers have. It has no code.
	record := encode([]uint32{0, 0, 0, 0, stack, files, lines, 3, 0, 10}, []uint8{0, 0, 0, 4},
		[]uint32{0, 0, scopes}, []uint32{absent, absent, absent, 0})
	wrapper := encode([]uint32{tinyTextEnd - tinyText, 0, 0, 0, 0, 0, 0, 0, 0, 0}, []uint8{22, 0, 0, 0})
	index[3] = index[1] + uint32(len(record))

	parts := [][]byte{
		[]byte("main.main\x00main.bump\x00"),
		encode(uint32(0)),
		[]byte("/src/shop/main.go\x00"),
		values,
		slices.Concat(encode(index), record, wrapper),
	}
	header := []uint64{0x0801_0000_fffffff1, 2, 1, 0}
	offset := uint64(72)
	for _, part := range parts {
		header = append(header, offset)
		offset += uint64(len(part))
	}
	return append(encode(header), slices.Concat(parts...)...), header[len(header)-1]
}
