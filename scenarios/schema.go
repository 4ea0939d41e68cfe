package scenarios

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Schema returns the JSON Schema of a scenario file, for editors.
func Schema() ([]byte, error) {
	const duration = `\s*(0|([0-9]*\.?[0-9]+\s*(ns|us|µs|ms|s|m|h)\s*)+)\s*`
	of := func(kind string) *jsonschema.Schema { return &jsonschema.Schema{Type: kind} }
	either := func(choices ...*jsonschema.Schema) *jsonschema.Schema { return &jsonschema.Schema{AnyOf: choices} }
	oneOrList := func(item *jsonschema.Schema) *jsonschema.Schema {
		return either(item, &jsonschema.Schema{Type: "array", Items: item})
	}
	timed := func(pattern string) *jsonschema.Schema {
		return either(&jsonschema.Schema{Type: "string", Pattern: "^" + pattern + "$"}, &jsonschema.Schema{Const: 0})
	}
	word := either(of("string"), of("number"), of("boolean"))
	stopper := of("string")
	for _, name := range slices.Sorted(maps.Keys(topology.Stoppers)) {
		stopper.Enum = append(stopper.Enum, name)
	}
	plain := jsonschema.Reflector{DoNotReference: true, Anonymous: true, RequiredFromJSONSchemaTags: true}
	evidence := plain.Reflect(Evidence{})
	evidence.Version = ""

	ids := plain.Reflect(IDs{})
	ids.Version = ""
	intact := plain.Reflect(Intact{})
	intact.Version = ""

	var client, restart, reload, rollout, program *jsonschema.Schema // they are reflected first, by the same mapper
	reflector := plain
	reflector.Mapper = func(t reflect.Type) *jsonschema.Schema {
		switch t {
		case reflect.TypeFor[Traffic]():
			return oneOrList(client)
		case reflect.TypeFor[Rate]():
			return &jsonschema.Schema{Type: "string", Pattern: `^\s*[0-9_.]+\s*/\s*(s|sec|m|min)\s*$`}
		case reflect.TypeFor[[]int]():
			return oneOrList(of("integer"))
		case reflect.TypeFor[Size]():
			return &jsonschema.Schema{Type: "string", Pattern: `^\s*[0-9.]+\s*[kKmMgGtT]i?[bB]?\s*$`}
		case reflect.TypeFor[Duration]():
			return timed(duration)
		case reflect.TypeFor[Range]():
			return timed(duration + `(\.\.` + duration + `)?`)
		case reflect.TypeFor[Command]():
			return oneOrList(word)
		case reflect.TypeFor[Programs]():
			return &jsonschema.Schema{Type: "object", AdditionalProperties: program}
		case reflect.TypeFor[[]string](), reflect.TypeFor[Names]():
			return oneOrList(of("string"))
		case reflect.TypeFor[Stoppers]():
			return oneOrList(stopper)
		case reflect.TypeFor[probes.Signal]():
			return either(of("string"), of("integer"))
		case reflect.TypeFor[[]Ending]():
			return oneOrList(either(of("string"), of("integer")))
		case reflect.TypeFor[[][]probes.Name]():
			return &jsonschema.Schema{Type: "array", Items: oneOrList(of("string"))}
		case reflect.TypeFor[map[string]string]():
			return &jsonschema.Schema{Type: "object", AdditionalProperties: word}
		case reflect.TypeFor[Evidence]():
			return either(of("string"), evidence)
		case reflect.TypeFor[Restart]():
			return either(of("boolean"), restart)
		case reflect.TypeFor[Reload]():
			return either(of("string"), of("integer"), reload)
		case reflect.TypeFor[Rollout]():
			return either(of("boolean"), oneOrList(of("string")), rollout)
		case reflect.TypeFor[topology.Share](), reflect.TypeFor[Interruption]():
			return either(of("string"), of("integer"))
		case reflect.TypeFor[IDs]():
			return either(of("string"), ids)
		case reflect.TypeFor[[]Intact]():
			return oneOrList(either(of("string"), intact))
		}
		return nil
	}
	client = reflector.Reflect(oneClient{})
	client.Version = ""
	type restartKeys Restart
	restart = reflector.Reflect(restartKeys{})
	restart.Version = ""
	type reloadKeys Reload
	type rolloutKeys Rollout
	reload, rollout = reflector.Reflect(reloadKeys{}), reflector.Reflect(rolloutKeys{})
	reload.Version, rollout.Version = "", ""
	program = reflector.Reflect(Program{})
	program.Version = ""
	schema := reflector.Reflect(Scenario{})
	expect := schema.Properties.Value("expect").Properties
	elsewhere := plain.Reflect(Files{})
	elsewhere.Version = ""
	elsewhere.Properties.Set("command", of("string"))
	elsewhere.Required = []string{"command"}
	check := either(of("string"), elsewhere)
	check.Description = expect.Value("check").Description
	expect.Set("check", check)
	schema.Title = "racewindow scenario"
	for _, key := range []string{"target", "programs", "from"} {
		schema.AnyOf = append(schema.AnyOf, &jsonschema.Schema{Required: []string{key}})
	}
	schema.PatternProperties = map[string]*jsonschema.Schema{`^(x-|\$schema$)`: jsonschema.TrueSchema}
	text, err := json.MarshalIndent(schema, "", "  ")
	return append(text, '\n'), err
}
