// Package protofile compiles a .proto file, so that the probe need not.
package protofile

import (
	"context"
	"os"
	"path/filepath"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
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
	compiler := protocompile.Compiler{
		Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: folders}),
	}
	files, err := compiler.Compile(ctx, filepath.Base(path))
	if err != nil {
		return nil, err
	}
	set := &descriptorpb.FileDescriptorSet{}
	addWithImports(set, files[0], map[string]bool{})
	return proto.Marshal(set)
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
