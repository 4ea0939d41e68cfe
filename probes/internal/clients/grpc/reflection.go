//go:build linux

package grpc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/racewindow/racewindow/probes/internal/clients/http2"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/request"
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
)

// ErrNoReflection is a server that does not describe itself.
var ErrNoReflection = errors.New("the server has no reflection")

// The fields of grpc.reflection's request and response. Its two versions share them.
const (
	askFile     protowire.Number = 3
	askSymbol   protowire.Number = 4
	askServices protowire.Number = 7

	filesAnswer    protowire.Number = 4
	servicesAnswer protowire.Number = 6
	firstField     protowire.Number = 1 // in those, each file or service; in a service, its name
)

const (
	longestAnswer = 16 << 20
	mostFiles     = 1000
)

var reflectionPaths = []string{
	"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
	"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
}

// Reflection asks a server about itself, with the headers of a client's template.
type Reflection struct {
	Template *request.Template
	Pool     *http2.Pool
	Ledger   *ledger.Ledger
}

// Services lists those that the server has.
func (r Reflection) Services(ctx context.Context) (names []string, err error) {
	services, err := r.ask(ctx, askServices, "*", servicesAnswer)
	for _, service := range services {
		for _, name := range fieldsIn(service, firstField) {
			names = append(names, string(name))
		}
	}
	return names, err
}

// Schema returns the file that declares a service, with all that it imports.
func (r Reflection) Schema(ctx context.Context, service string) ([]byte, error) {
	pending, err := r.ask(ctx, askSymbol, service, filesAnswer)
	if err != nil {
		return nil, err
	}
	if len(pending) == 0 {
		known, _ := r.Services(ctx) // they only help to put it right
		if slices.Contains(known, service) {
			return nil, fmt.Errorf("%w for %s", ErrNoReflection, service)
		}
		return nil, unknown("service", service, known)
	}
	var set descriptorpb.FileDescriptorSet
	have := map[string]bool{}
	var wanted []string
	for len(pending)+len(wanted) > 0 && len(set.File) < mostFiles && err == nil {
		if len(pending) == 0 {
			if !have[wanted[0]] {
				pending, err = r.ask(ctx, askFile, wanted[0], filesAnswer)
			}
			wanted = wanted[1:]
			continue
		}
		file := &descriptorpb.FileDescriptorProto{}
		if err = proto.Unmarshal(pending[0], file); err == nil && !have[file.GetName()] {
			have[file.GetName()] = true
			set.File = append(set.File, file)
			wanted = append(wanted, file.GetDependency()...)
		}
		pending = pending[1:]
	}
	if err != nil {
		return nil, fmt.Errorf("the server's reflection failed: %w", err)
	}
	return proto.Marshal(&set)
}

// ask returns the items of one answer. An answer that is an error has none.
func (r Reflection) ask(ctx context.Context, question protowire.Number, text string, answer protowire.Number) ([][]byte, error) {
	message := framed(protowire.AppendString(protowire.AppendTag(nil, question, protowire.BytesType), text))
	turn.Take()
	defer turn.Give()
	for _, path := range reflectionPaths {
		attempt := r.Ledger.Begin("")
		call := asCall(r.Template.Make(attempt.ID))
		call.URL.Path = path
		var body []byte
		keep := func(data []byte) { body = append(body, data[:min(len(data), longestAnswer-len(body))]...) }
		exchange := http2.Exchange{Request: call, Body: bytes.NewReader(message), Length: len(message), OnData: keep}
		reply, _ := r.Pool.Do(ctx, exchange, attempt)
		if code, hasCode := codeOf(reply); !hasCode || code != codeOK || len(body) < prefixLength {
			continue
		}
		var items [][]byte
		for _, list := range fieldsIn(body[prefixLength:], answer) {
			items = append(items, fieldsIn(list, firstField)...)
		}
		return items, nil
	}
	return nil, ErrNoReflection
}

// fieldsIn returns the values of one field of bytes, as far as the message can be read.
func fieldsIn(message []byte, wanted protowire.Number) (values [][]byte) {
	for {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return values
		}
		if number == wanted && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):length])
			values = append(values, value)
		}
		message = message[length:]
	}
}
