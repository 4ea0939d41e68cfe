// Package protofile compiles a .proto file, so that the probe need not.
package protofile

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/racewindow/racewindow/probes/wire/limited"
)

const (
	largest = 8 * limited.MiB
	deepest = 1000
)

// Compile returns the file and all that it imports, as a serialised FileDescriptorSet. An
// import is looked for from the file's folder, and then from each folder above that.
func Compile(ctx context.Context, path string) ([]byte, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	folders := []string{filepath.Dir(path)}
	for last := folders[0]; last != filepath.Dir(last); last = filepath.Dir(last) {
		folders = append(folders, filepath.Dir(last))
	}
	var total atomic.Int64
	open := func(path string) (io.ReadCloser, error) {
		text, err := limited.Read(path, largest)
		if total.Add(int64(len(text))) > int64(largest) {
			err = fmt.Errorf("with all that it imports, it may have at most %v; keep only the service under test", largest)
		} else if isTooDeep(text) {
			err = fmt.Errorf("%s has brackets that are open more than %d deep; close them", path, deepest)
		}
		return io.NopCloser(bytes.NewReader(text)), err
	}
	compiler := protocompile.Compiler{
		Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: folders, Accessor: open}),
	}
	files, err := compiler.Compile(ctx, filepath.Base(path))
	if err != nil {
		return nil, err
	}
	set := &descriptorpb.FileDescriptorSet{}
	addWithImports(set, files[0], map[string]bool{})
	return proto.Marshal(set)
}

// isTooDeep keeps the compiler from overflowing its stack. The limit leaves room for the stray
// brackets of comments and strings.
func isTooDeep(text []byte) bool {
	depth := 0
	for _, c := range text {
		switch c {
		case '{', '<':
			if depth++; depth > deepest {
				return true
			}
		case '}', '>':
			depth = max(0, depth-1)
		}
	}
	return false
}

func addWithImports(set *descriptorpb.FileDescriptorSet, file protoreflect.FileDescriptor, added map[string]bool) {
	if added[file.Path()] {
		return
	}
	added[file.Path()] = true
	set.File = append(set.File, protodesc.ToFileDescriptorProto(file))
	for i := range file.Imports().Len() {
		addWithImports(set, file.Imports().Get(i), added)
	}
}
