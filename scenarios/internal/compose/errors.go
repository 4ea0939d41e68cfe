package compose

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/template"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
	"github.com/racewindow/racewindow/scenarios/topology"
)

func errorAt(place topology.Place, format string, args ...any) error {
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// What compose-go's errors say of their places. Few of them have types.
var (
	inFile       = regexp.MustCompile(`(?s)^(validating|failed to parse|failed to read) (.+?): (.*)`)
	decoding     = regexp.MustCompile(`^decoding failed[^\n]*\s*`)
	constructing = regexp.MustCompile(`^yaml: construct errors:\s*line \d+: (yaml: )?`)
	dottedPath   = regexp.MustCompile(
		`(?:^|[ '])((?:services|volumes|networks|secrets|configs|include|jobs|models)[.\[][^\s':]+)`)
	unknownKey   = regexp.MustCompile(`^(\S*) additional propert\w+ '([^']*)'.* not allowed|^(\S+)\.([^.]+) false schema`)
	extending    = regexp.MustCompile(`^cannot extend service "([^"]+)"|^Circular reference:\s+(\S+) in`)
	lineNumber   = regexp.MustCompile(`line (\d+)`)
	lastWord     = regexp.MustCompile(`["']?([^\s"']+)["']?$`)
	pathBrackets = strings.NewReplacer("[]", "", ".[", ".", "[", ".", "]", "")
)

// explain gives an error of compose-go its place and a next step.
func (r *reader) explain(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if errors.Is(err, errRemote) {
		return errorAt(r.whole(), "%w", errRemote)
	}
	if explained := r.explainVariable(err, r.whole()); explained != nil {
		return explained
	}

	// Such a space is valid YAML, so compose-go only sees what follows from it.
	if place, found := r.sources.find(yamlfile.OddSpace); found {
		return errorAt(place, yamlfile.OddSpaceMessage)
	}

	place := r.whole()
	message := decoding.ReplaceAllString(err.Error(), "")
	if match := inFile.FindStringSubmatch(message); match != nil {
		if match[1] == "failed to read" { // a file of variables, whose line the message quotes
			return variablesError(r.sources.name(match[2]), errors.New(match[3]))
		}
		place.File = r.sources.name(match[2])
		message = match[3]
	}
	if match := unknownKey.FindStringSubmatch(message); match != nil {
		return r.unknownKeyError(match[1]+match[3], match[2]+match[4])
	}
	if message == "empty compose file" {
		return errorAt(place, "%w", errNoServices)
	}
	place = r.locate(message, place)
	if strings.Contains(message, "]: unexpected type map") {
		return errorAt(place, "an item of this list is written `NAME: value`; write NAME=value, or put it in quotes")
	}
	message = strings.ReplaceAll(constructing.ReplaceAllString(message, ""), " a array", " a list")
	message = strings.ReplaceAll(message, r.sources.dir+"/", "")
	message = words.OneLine(strings.Join(strings.Fields(message), " "))
	return errorAt(place, "%s; correct it, and check the file with `docker compose config`", message)
}

var errNoServices = errors.New("there are no services; declare one under `services`")

func (r *reader) unknownKeyError(parent, key string) error {
	place := r.place(strings.TrimPrefix(parent+"."+key, "."))
	switch parent {
	case "":
		return errorAt(place, "Compose has no section %q; check its spelling and indentation, or begin it with x-", key)
	case "services", "volumes", "networks", "secrets", "configs":
		return errorAt(place, "%q cannot be a name in %s; use letters, digits, dots, - and _", key, parent)
	}
	return errorAt(place, "Compose has no attribute %q in %s; check its spelling and indentation", key, parent)
}

// explainVariable words an error of interpolation. It returns nil for any other.
func (r *reader) explainVariable(err error, otherwise topology.Place) error {
	where := func(pattern string) topology.Place {
		if place, found := r.sources.find(regexp.MustCompile(pattern)); found {
			return place
		}
		return otherwise
	}
	if missing, ok := errors.AsType[*template.MissingRequiredError](err); ok {
		var reason string
		if missing.Reason != "" {
			reason = " (" + words.OneLine(missing.Reason) + ")"
		}
		return errorAt(where(`\$\{`+regexp.QuoteMeta(missing.Variable)+`:?\?`),
			"the variable %s is required, and has no value%s; set it in the environment or in .env", missing.Variable, reason)
	}
	if invalid, ok := errors.AsType[*template.InvalidTemplateError](err); ok {
		text := invalid.Template[max(0, strings.LastIndex(invalid.Template, "${")):]
		text, _, _ = strings.Cut(strings.ToValidUTF8(text, ""), "\n")
		return errorAt(where(regexp.QuoteMeta(text)),
			"this value has a ${ that is not a variable as Compose writes them; write $$ for a plain $")
	}
	return nil
}

// locate finds what a message speaks of: by the path that it names, or the value that it ends on.
func (r *reader) locate(message string, otherwise topology.Place) topology.Place {
	if match := extending.FindStringSubmatch(message); match != nil {
		return r.sources.attribute(match[1]+match[2], "extends")
	}
	if match := dottedPath.FindStringSubmatch(message); match != nil {
		return r.place(strings.Trim(pathBrackets.Replace(match[1]), "."))
	}
	if match := lineNumber.FindStringSubmatch(message); match != nil {
		otherwise.Line, _ = strconv.Atoi(match[1])
		return otherwise
	}
	if strings.HasPrefix(message, "include cycle") {
		return r.sources.top("include")
	}
	section, _, _ := strings.Cut(message, " ")
	if place := r.sources.top(section); place.Line > 0 {
		return place
	}
	// A port or a volume in the short syntax is refused by its text alone.
	if _, value, quotes := strings.Cut(message, ": "); quotes {
		value, _, _ = strings.Cut(value, ": ")
		if word := lastWord.FindStringSubmatch(strings.ToValidUTF8(value, "")); word != nil {
			if place, found := r.sources.find(regexp.MustCompile(`[-\[] ?.*` + regexp.QuoteMeta(word[1]))); found {
				return place
			}
		}
	}
	return otherwise
}

// place finds a dotted path from the top of the model, going by extends within a service.
func (r *reader) place(path string) topology.Place {
	// Backwards, so that a service named a.b is tried before one named a.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(r.sources.declared))) {
		if rest, ok := strings.CutPrefix(path, "services."+name+"."); ok {
			return r.sources.attribute(name, rest)
		}
	}
	return r.sources.top(path)
}
