package compose

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxBytes = 4 << 20

// readText reads a Compose file or a file of variables. Its error is only the cause, for the
// caller to put after the file's name.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", causeOf(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return "", causeOf(err)
	}
	if len(data) > maxBytes {
		return "", fmt.Errorf("it has more than %d MiB", maxBytes>>20)
	}
	return toText(data)
}

func causeOf(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

// toText turns UTF-8 or UTF-16, with any line ends, into UTF-8 with \n.
func toText(data []byte) (string, error) {
	var unmarked transform.Transformer = transform.Nop
	switch bytes.IndexByte(data, 0) { // UTF-16 with no mark begins with ASCII
	case 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked), data)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}
