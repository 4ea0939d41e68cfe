package document

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
)

// Shorthands says, for a struct or list type, what a single word stands for.
type Shorthands map[reflect.Type]func(text string) (reflect.Value, error)

// Shorthand lets a T be written as a single value.
func Shorthand[T any](s Shorthands, parse func(string) (T, error)) {
	s[reflect.TypeFor[T]()] = func(text string) (reflect.Value, error) {
		value, err := parse(text)
		return reflect.ValueOf(value), err
	}
}

// Decode fills a struct, by its json tags. Scalars are read from their text and
// never by YAML's guess at their type, so 1.10 and no stay what was typed.
func Decode[T any](d *Document, into *T, shorthands Shorthands) error {
	return decoder{d, shorthands}.decode(d.root, reflect.ValueOf(into).Elem(), "")
}

type decoder struct {
	*Document
	shorthands Shorthands
}

func (d decoder) fail(n *yaml.Node, path string, err error) error {
	if err == nil {
		return nil
	}
	return d.errorAt(n, strings.TrimPrefix(strings.TrimPrefix(path, ".")+": ", ": ")+err.Error())
}

func (d decoder) decode(n *yaml.Node, v reflect.Value, path string) error {
	if !yamlfile.Given(n) {
		return nil
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	scalar := n.Kind == yaml.ScalarNode
	if scalar && strings.ContainsRune(n.Value, 0) {
		return d.fail(n, path, fmt.Errorf("%q holds a NUL", n.Value))
	}
	if parse := d.shorthands[v.Type()]; parse != nil && scalar {
		value, err := parse(n.Value)
		v.Set(value)
		return d.fail(n, path, err)
	}
	if list, takesList := listField(v); takesList && n.Kind == yaml.SequenceNode {
		v = list
	}
	text, isText := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr())
	switch kind := v.Kind(); {
	case kind == reflect.Slice && isKeyed(v.Type().Elem()):
		return d.decodeKeyed(n, v, path)
	case kind == reflect.Slice:
		return d.decodeList(n, v, path)
	case !isText && (kind == reflect.Struct || kind == reflect.Map):
		if n.Kind != yaml.MappingNode {
			return d.fail(n, path, fmt.Errorf("expected keys and values, not %s", describe(n)))
		}
		return d.decodeMapping(n, v, path)
	case !scalar:
		return d.fail(n, path, fmt.Errorf("expected a single value, not %s", describe(n)))
	case isText:
		return d.fail(n, path, text.UnmarshalText([]byte(n.Value)))
	default:
		return d.fail(n, path, setScalar(v, n.Value))
	}
}

// listField returns the field in which a struct takes a list, if it has one with that tag.
func listField(v reflect.Value) (list reflect.Value, found bool) {
	if v.Kind() != reflect.Struct {
		return v, false
	}
	for field, value := range v.Fields() {
		if field.Tag.Get("document") == "list" {
			return value, true
		}
	}
	return v, false
}

// isKeyed reports whether a type is a struct whose last field takes the key that it stands under.
func isKeyed(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.Field(t.NumField()-1).Tag.Get("document") == "key"
}

// decodeKeyed reads a mapping into a list, which keeps its order.
func (d decoder) decodeKeyed(n *yaml.Node, v reflect.Value, path string) error {
	if n.Kind != yaml.MappingNode {
		return d.fail(n, path, fmt.Errorf("expected names, each with its keys and values, not %s", describe(n)))
	}
	for pair := range slices.Chunk(n.Content, 2) {
		item := reflect.New(v.Type().Elem()).Elem()
		if err := d.decode(pair[1], item, path+"."+pair[0].Value); err != nil {
			return err
		}
		item.Field(item.NumField() - 1).SetString(pair[0].Value)
		v.Set(reflect.Append(v, item))
	}
	return nil
}

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "keys and values"
	case yaml.SequenceNode:
		return "a list"
	default:
		return strconv.Quote(n.Value)
	}
}

// decodeList takes a lone item for a list of one, as in exit: 0 or order: [a, b].
func (d decoder) decodeList(n *yaml.Node, v reflect.Value, path string) error {
	items := n.Content
	if n.Kind != yaml.SequenceNode || v.Type().Elem().Kind() == reflect.Slice && len(items) > 0 && items[0].Kind == yaml.ScalarNode {
		items = []*yaml.Node{n}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if !yamlfile.Given(item) && item.Value == "" {
			return d.fail(item, path, fmt.Errorf("item %d is empty", i+1))
		}
		if err := d.decode(asTyped(item), v.Index(i), path+"."+strconv.Itoa(i)); err != nil {
			return err
		}
	}
	return nil
}

// asTyped keeps null and ~ as words, where leaving a value out makes no sense.
func asTyped(n *yaml.Node) *yaml.Node {
	typed := *n
	typed.Tag = ""
	return &typed
}

func (d decoder) decodeMapping(n *yaml.Node, v reflect.Value, path string) error {
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		var err error
		switch {
		case v.Kind() == reflect.Map:
			element := reflect.New(v.Type().Elem()).Elem()
			err = d.decode(asTyped(value), element, path+"."+key.Value)
			v.SetMapIndex(reflect.ValueOf(key.Value).Convert(v.Type().Key()), element)
		case path == "" && strings.HasPrefix(key.Value, "x-"), key.Value == "$schema": // a home for anchors; for editors
		default:
			keys := keysOf(v.Type())
			i := slices.Index(keys, key.Value)
			if i < 0 {
				return d.fail(key, path, Unknown("key", key.Value, keys))
			}
			if err := checkGiven(key, value, path); err != nil {
				return d.fail(key, path+"."+key.Value, err)
			}
			err = d.decode(value, v.Field(i), path+"."+key.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkGiven refuses an empty value, as an unset variable leaves one, which would drop the
// key in silence. In a file, only a whole section may be empty.
func checkGiven(key, value *yaml.Node, path string) error {
	switch {
	case yamlfile.Given(value) || value.Value != "":
		return nil
	case value.Line == 0:
		return fmt.Errorf("has no value; give %s one, or null to remove it", key.Value)
	case path != "":
		return fmt.Errorf("has no value; give %s one or remove it", key.Value)
	}
	return nil
}

// keysOf lists a struct's keys by field index. Fields with no key come last.
func keysOf(t reflect.Type) []string {
	var keys []string
	for field := range t.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

func setScalar(v reflect.Value, text string) error {
	switch v.Kind() {
	case reflect.Int:
		n, err := strconv.ParseUint(strings.TrimSuffix(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), ".0"), 10, 31)
		if err != nil {
			return fmt.Errorf("%q is not a whole number of 0 or more", text)
		}
		v.SetInt(int64(n))
	case reflect.Bool:
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			v.SetBool(true)
		case "false", "no", "off":
		default:
			return fmt.Errorf("%q is neither true nor false", text)
		}
	default:
		v.SetString(text)
	}
	return nil
}
