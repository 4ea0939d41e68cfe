// Package formats says whether the bytes of a file are whole in a format.
package formats

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/limited"
)

// parsers each return why their bytes do not parse.
var parsers = map[probes.FileFormat]func([]byte) error{
	probes.JSON: parseJSON,
	probes.YAML: parseYAML,
	probes.TOML: parseTOML,
	probes.XML:  parseXML,
	probes.Gzip: parseGzip,
}

// largestTree is for the formats whose parsers build a tree, of many times the file's size.
const largestTree = 16 * limited.MiB

// Fault says why a file does not parse, or returns "" if it does. An error means that this
// could not be told. It may make files below the folder scratch, and removes them.
func Fault(ctx context.Context, format probes.FileFormat, body wire.Body, scratch string) (string, error) {
	if format == probes.SQLite {
		return checkDatabase(ctx, body, scratch)
	}
	parse := parsers[format]
	if parse == nil { // it has no format
		return "", nil
	}
	if (format == probes.YAML || format == probes.TOML) && len(body.Data) > int(largestTree) {
		return "", fmt.Errorf("it is over the %v of %s that are parsed", largestTree, format)
	}
	var fault string
	if err := parse(body.Data); err != nil {
		fault = err.Error()
	}
	return fault, nil
}

var byteOrderMark = []byte("\uFEFF")

func parseJSON(data []byte) error {
	return json.Unmarshal(bytes.TrimPrefix(data, byteOrderMark), new(json.RawMessage))
}

func parseYAML(data []byte) error {
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		if err := documents.Decode(new(yaml.Node)); err != nil {
			return unlessAtEnd(err)
		}
	}
}

func parseTOML(data []byte) error {
	return toml.Unmarshal(bytes.TrimPrefix(data, byteOrderMark), new(struct{}))
}

// parseXML wants one root element, with no text around it.
func parseXML(data []byte) error {
	tokens := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(bytes.TrimPrefix(data, byteOrderMark), []byte("?"))))
	// Only the markup matters, and that is ASCII.
	tokens.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	roots := 0
	for {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) && roots != 1 {
			return fmt.Errorf("it has %d root elements", roots)
		}
		if err != nil {
			return unlessAtEnd(err)
		}
		if text, isText := token.(xml.CharData); isText && len(bytes.TrimSpace(text)) > 0 {
			return errors.New("it has text outside its root element")
		}
		if _, isElement := token.(xml.StartElement); isElement {
			roots++
			if err := tokens.Skip(); err != nil {
				return err
			}
		}
	}
}

func parseGzip(data []byte) error {
	content, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		_, err = io.Copy(io.Discard, content)
	}
	return err
}

func unlessAtEnd(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
