// Command gen compiles the probes into the folder that the harness embeds.
//
//	gen FOLDER ARCH...
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/racewindow/racewindow/harness/internal/probebin"
)

func main() {
	for _, arch := range os.Args[2:] {
		if err := generate(os.Args[1], arch); err != nil {
			log.Fatal(err)
		}
	}
}

func generate(folder, arch string) error {
	current := filepath.Join(folder, probebin.Name(arch))
	present, err := filepath.Glob(filepath.Join(folder, "probe-*"))
	upToDate := false
	for _, file := range present {
		upToDate = upToDate || file == current
		if !strings.HasSuffix(file, probebin.Digest()) {
			err = errors.Join(err, os.Remove(file))
		}
	}
	if upToDate || err != nil {
		return err
	}
	probe, err := probebin.Compile(context.Background(), arch)
	if err != nil {
		return err
	}
	return renameio.WriteFile(current, probe, 0o644)
}
