package symbols

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// The linker records the release of Go and the program's modules. debug/buildinfo does not find
// that in a position-independent file with no section headers, and reads as much as it is told to.

const (
	buildMagic      = "\xff Go buildinf:"
	buildFlags      = len(buildMagic) + 1 // their offset
	buildHasStrings = 1 << 1              // the flag that says they follow the header, since Go 1.18
	buildHeaderSize = 32
	buildFenceSize  = 16 // of the marks at both ends of the list of modules
	maxBuildString  = 1 << 20
)

var errBuildInfo = errors.New("the record of how it was built is missing or damaged")

func findBuildInfo(file *elffile.File) (address uint64, found bool) {
	firstWord := binary.LittleEndian.Uint64([]byte(buildMagic))
	magic := make([]byte, len(buildMagic))
	for _, span := range file.Places(elf.PF_W, ".go.buildinfo") {
		for address := range file.Find(span, firstWord) {
			if file.Read(magic, address) == nil && string(magic) == buildMagic {
				return address, true
			}
		}
	}
	return 0, false
}

// readBuildInfo gives no modules for a program that was built without the go command.
func readBuildInfo(file *elffile.File) (*debug.BuildInfo, error) {
	address, found := findBuildInfo(file)
	header := make([]byte, buildHeaderSize)
	if !found || file.Read(header, address) != nil {
		return nil, errBuildInfo
	}
	if header[buildFlags]&buildHasStrings == 0 {
		return nil, fmt.Errorf("it was built before go1.18, and %s or later is needed", oldestGo)
	}
	release, next, err := readBuildString(file, address+buildHeaderSize)
	if err != nil {
		return nil, err
	}
	modules, _, err := readBuildString(file, next)
	if err != nil {
		return nil, err
	}
	info := &debug.BuildInfo{}
	if len(modules) > 2*buildFenceSize {
		if info, err = debug.ParseBuildInfo(modules[buildFenceSize : len(modules)-buildFenceSize]); err != nil {
			return nil, errBuildInfo
		}
	}
	info.GoVersion = release
	return info, nil
}

// readBuildString reads a string that begins with its length.
func readBuildString(file *elffile.File, address uint64) (text string, next uint64, err error) {
	var prefix [binary.MaxVarintLen32]byte
	if err := file.Read(prefix[:], address); err != nil {
		return "", 0, err
	}
	length, size := binary.Uvarint(prefix[:])
	if size <= 0 || length > maxBuildString {
		return "", 0, errBuildInfo
	}
	address += uint64(size)
	content := make([]byte, length)
	if err := file.Read(content, address); err != nil {
		return "", 0, err
	}
	return string(content), address + length, nil
}
