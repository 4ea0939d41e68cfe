//go:build linux

package grpc

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/racewindow/racewindow/probes/internal/clients/request"
	"github.com/racewindow/racewindow/probes/wire"
)

// Method makes the messages of one method. It is only read, and so is safe for concurrent use.
type Method struct {
	// Streams is set if the server answers with a stream.
	Streams bool

	template *request.Template
	bothWays bool
	varies   bool                           // its message has an id in it
	input    protoreflect.MessageDescriptor // nil with no schema
	types    *dynamicpb.Types
	fixed    []byte // the message, unless it varies
}

// NewMethod finds a client's method in its schema, and checks its body against that.
func NewMethod(key string, template *request.Template) (*Method, error) {
	m := &Method{template: template, fixed: framed(nil), varies: strings.Contains(template.Body, wire.IDMark)}
	if template.Schema == nil {
		return m, nil
	}
	files, err := filesIn(template.Schema)
	var method protoreflect.MethodDescriptor
	if err == nil {
		method, err = find(files, template.Origin.Path)
	}
	if err != nil {
		return nil, &wire.Refusal{Key: key + ".grpc", Message: err.Error()}
	}
	m.Streams = method.IsStreamingServer()
	m.bothWays = m.Streams && method.IsStreamingClient()
	m.input = method.Input()
	m.types = dynamicpb.NewTypes(files)
	// An id can be long, and a field too short for it.
	const longID = 1<<31 - 1
	if m.fixed, err = m.encode(longID); err != nil {
		return nil, &wire.Refusal{Key: key + ".body", Message: fmt.Sprintf("is no %s in JSON: %v", m.input.FullName(), err)}
	}
	return m, nil
}

func (m *Method) message(id int) []byte {
	if m.input == nil || !m.varies {
		return m.fixed
	}
	message, _ := m.encode(id) // another number spoils nothing that NewMethod has checked
	return message
}

func (m *Method) encode(id int) ([]byte, error) {
	message := dynamicpb.NewMessage(m.input)
	if body := m.template.Body; body != "" {
		options := protojson.UnmarshalOptions{Resolver: m.types}
		if err := options.Unmarshal([]byte(request.Fill(body, id)), message); err != nil {
			return nil, err
		}
	}
	encoded, err := proto.Marshal(message)
	return framed(encoded), err
}

func filesIn(schema []byte) (*protoregistry.Files, error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(schema, &set); err != nil {
		return nil, fmt.Errorf("the schema cannot be read: %w", err)
	}
	// A server may not have the files that only its options need.
	return protodesc.FileOptions{AllowUnresolvable: true}.NewFiles(&set)
}

// find returns the method at a path such as /pkg.Service/Method.
func find(files *protoregistry.Files, path string) (protoreflect.MethodDescriptor, error) {
	var known []string
	for _, method := range methodsIn(files) {
		if pathOf(method) == path {
			return method, nil
		}
		known = append(known, pathOf(method)[1:])
	}
	return nil, unknown("method", path[1:], known)
}

func unknown(what, name string, known []string) error {
	const mostNamed = 20
	if len(known) == 0 {
		return fmt.Errorf("there is no %s %s, nor any other", what, name)
	}
	if len(known) > mostNamed {
		known = append(known[:mostNamed], "…")
	}
	return fmt.Errorf("there is no %s %s; there are %s", what, name, strings.Join(known, ", "))
}

func pathOf(method protoreflect.MethodDescriptor) string {
	return fmt.Sprintf("/%s/%s", method.Parent().FullName(), method.Name())
}

func methodsIn(files *protoregistry.Files) (methods []protoreflect.MethodDescriptor) {
	files.RangeFiles(func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for k := range service.Methods().Len() {
				methods = append(methods, service.Methods().Get(k))
			}
		}
		return true
	})
	slices.SortFunc(methods, func(a, b protoreflect.MethodDescriptor) int { return strings.Compare(pathOf(a), pathOf(b)) })
	return methods
}

// onlyReads matches the names that Google's guide to APIs, which most follow, keeps for methods with no side effect.
var onlyReads = regexp.MustCompile(`^(Get|BatchGet|List|Search)([A-Z]|$)|^Ping$`)

// ReadingMethods lists the paths of the methods in a schema that take one message, give one, and change nothing.
func ReadingMethods(schema []byte) (paths []string) {
	files, err := filesIn(schema)
	if err != nil {
		return nil
	}
	for _, method := range methodsIn(files) {
		options, _ := method.Options().(*descriptorpb.MethodOptions)
		isSafe := options.GetIdempotencyLevel() == descriptorpb.MethodOptions_NO_SIDE_EFFECTS ||
			onlyReads.MatchString(string(method.Name())) && !strings.Contains(string(method.Name()), "OrCreate")
		if isSafe && !method.IsStreamingClient() && !method.IsStreamingServer() {
			paths = append(paths, pathOf(method))
		}
	}
	return paths
}
