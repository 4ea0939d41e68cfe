package secrets

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// This file does to all the text of a record what the others do to one. So a field that a record
// gains is masked with no more said.

// Mask returns a record without secrets. The given one stays as it is.
func Mask[T any](r Redactor, record T) T {
	seen := map[string]string{} // a trial has the same text many times
	return rewrite(record, func(t texts) []string {
		if len(t.words) != 1 || t.key != "" {
			return r.words(t.key, t.words, byName)
		}
		masked, known := seen[t.words[0]]
		if !known {
			masked = r.Text(t.words[0])
			seen[t.words[0]] = masked
		}
		if masked == t.words[0] {
			return t.words
		}
		return []string{masked}
	})
}

// Search adds to a set the secrets that a record gives away.
func Search[T any](s *Set, record T) {
	rewrite(record, func(t texts) []string {
		if t.key != "" && len(t.words) == 1 {
			s.Variable(t.key, t.words[0])
		} else {
			s.Words(t.section, t.words)
		}
		return t.words
	})
}

// TakeOut is [Mask] for a record that [Fill] is to make whole again. So whatever is replaced, also a
// part or an encoding of a secret, gets a variable that holds just that. It returns their names.
func TakeOut[T any](s *Set, record T) (masked T, names []string) {
	r := s.Redactor()
	masked = rewrite(record, func(t texts) []string {
		return r.words(t.key, t.words, func(m match, text string) string {
			secret := s.keep(cmp.Or(m.name, "SECRET"), text)
			if !slices.Contains(names, secret.Name) {
				names = append(names, secret.Name)
			}
			return secret.Reference()
		})
	})
	return masked, names
}

// Fill returns a record with what value gives for each ${NAME}, or as it was if that reports false.
// The section is the record's field that holds it.
func Fill[T any](record T, value func(section, name string) (string, bool)) T {
	return rewrite(record, func(t texts) []string {
		filled := slices.Clone(t.words)
		for i, word := range filled {
			filled[i] = aReference.ReplaceAllStringFunc(word, func(reference string) string {
				if text, known := value(t.section, strings.Trim(reference, "${}")); known {
					return text
				}
				return reference
			})
		}
		return filled
	})
}

// Error returns an error whose text has no secrets. What it wraps can still be asked for.
func (r Redactor) Error(err error) error {
	if err == nil {
		return nil
	}
	text := r.Text(err.Error())
	if text == err.Error() {
		return err
	}
	if setup, is := errors.AsType[*probes.SetupError](err); is {
		setup.Message = r.Text(setup.Message)
	}
	return maskedError{text, err}
}

type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }

// texts is one text of a record, or a list of them.
type texts struct {
	words   []string
	section string // the outermost field that it lies in
	key     string // in a map, the one that it is the value of
}

// A text is a plain string: one of a named type is one of our own words. These types hold no
// text of a program's either. They name its code, or a call whose name was masked as it was made.
var (
	textType  = reflect.TypeFor[string]()
	wordsType = reflect.TypeFor[[]string]()
	exempt    = []reflect.Type{reflect.TypeFor[probes.Location](), reflect.TypeFor[probes.Call](), reflect.TypeFor[probes.Anchor]()}
)

// rewrite returns a record with each text as edit returns it. It copies only what changes.
func rewrite[T any](record T, edit func(texts) []string) T {
	if edited, changed := (rewriter{edit: edit}).value(reflect.ValueOf(&record).Elem()); changed {
		reflect.ValueOf(&record).Elem().Set(edited)
	}
	return record
}

type rewriter struct {
	edit         func(texts) []string
	section, key string
}

func (w rewriter) value(v reflect.Value) (edited reflect.Value, changed bool) {
	switch kind := v.Kind(); {
	case v.Type() == textType && v.Len() > 0:
		text := w.edit(texts{[]string{v.String()}, w.section, w.key})[0]
		return reflect.ValueOf(text), text != v.String()
	case kind == reflect.Slice && v.Type().Elem() == textType:
		words, _ := reflect.TypeAssert[[]string](v.Convert(wordsType))
		rewritten := w.edit(texts{words: words, section: w.section})
		return reflect.ValueOf(rewritten).Convert(v.Type()), !slices.Equal(words, rewritten)
	case kind == reflect.Pointer && !v.IsNil():
		if edited, changed = w.value(v.Elem()); changed {
			return copyOf(edited).Addr(), true
		}
	case kind == reflect.Struct && !slices.Contains(exempt, v.Type()):
		return w.fields(v)
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		return w.items(v)
	case kind == reflect.Map:
		return w.entries(v)
	}
	return v, false
}

func copyOf(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func (w rewriter) fields(v reflect.Value) (edited reflect.Value, changed bool) {
	for i := range v.NumField() {
		if !v.Field(i).CanInterface() {
			continue
		}
		inner := rewriter{edit: w.edit, section: w.section}
		if w.section == "" {
			inner.section = strings.ToUpper(v.Type().Field(i).Name)
		}
		if field, differs := inner.value(v.Field(i)); differs {
			if !changed {
				edited, changed = copyOf(v), true
			}
			edited.Field(i).Set(field)
		}
	}
	return edited, changed
}

func (w rewriter) items(v reflect.Value) (edited reflect.Value, changed bool) {
	for i := range v.Len() {
		if item, differs := w.value(v.Index(i)); differs {
			if !changed {
				edited, changed = reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v), true
			}
			edited.Index(i).Set(item)
		}
	}
	return edited, changed
}

// entries goes by the order of the keys, so that the same record gives its secrets the same names.
func (w rewriter) entries(v reflect.Value) (edited reflect.Value, changed bool) {
	if v.Len() == 0 || v.Type().Key().Kind() != reflect.String {
		return v, false
	}
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
	edited = reflect.MakeMapWithSize(v.Type(), len(keys))
	for _, key := range keys {
		entry := [2]reflect.Value{key, v.MapIndex(key)}
		for i, inner := range []rewriter{{edit: w.edit, section: w.section}, {w.edit, w.section, key.String()}} {
			if part, differs := inner.value(entry[i]); differs {
				entry[i], changed = part, true
			}
		}
		edited.SetMapIndex(entry[0], entry[1])
	}
	return edited, changed
}
