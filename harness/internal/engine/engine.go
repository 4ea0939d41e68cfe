// Package engine runs the probe in a container, through testcontainers-go.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

const (
	answerTimeout = 10 * time.Second
	reaperSwitch  = "TESTCONTAINERS_RYUK_DISABLED"
)

// Engine is a connection to a Docker engine.
type Engine struct {
	Arch    string // as Go names it
	Kernel  string
	Version string

	provider *testcontainers.DockerProvider
	client   client.APIClient
}

// withoutReaper has testcontainers read its settings, which it does once in a
// process, with its reaper off: that needs an image from a registry, and the
// probe's container removes itself.
var withoutReaper = sync.OnceFunc(func() {
	if _, set := os.LookupEnv(reaperSwitch); !set {
		_ = os.Setenv(reaperSwitch, "true") // the name is valid
		defer os.Unsetenv(reaperSwitch)
	}
	testcontainers.ReadConfig()
})

// Connect finds an engine that answers.
func Connect(ctx context.Context) (*Engine, error) {
	type result struct {
		engine *Engine
		err    error
	}
	done := make(chan result, 1)
	go func() { // testcontainers looks for the engine with no deadline, and may panic
		defer func() {
			if cause := recover(); cause != nil {
				done <- result{err: fmt.Errorf("%v", cause)}
			}
		}()
		e, err := connect(ctx)
		done <- result{e, err}
	}()
	var r result
	select {
	case r = <-done:
	case <-time.After(answerTimeout):
		r.err = fmt.Errorf("no reply in %v", answerTimeout)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if r.err != nil {
		return nil, fmt.Errorf("no Docker engine answers: %w", r.err)
	}
	return r.engine, nil
}

func connect(ctx context.Context) (*Engine, error) {
	// If DOCKER_HOST is dead, testcontainers would quietly go on to another engine.
	if os.Getenv(client.EnvOverrideHost) != "" {
		named, err := client.New(client.FromEnv)
		if err == nil {
			_, err = named.Ping(ctx, client.PingOptions{})
			err = errors.Join(err, named.Close())
		}
		if err != nil {
			return nil, err
		}
	}
	withoutReaper()
	provider, err := testcontainers.NewDockerProvider(testcontainers.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		return nil, err
	}
	e := &Engine{provider: provider, client: provider.Client()}
	info, err := e.client.Info(ctx, client.InfoOptions{})
	if err != nil {
		return nil, err
	}
	if info.Info.OSType != "linux" {
		return nil, fmt.Errorf("it runs %s containers; switch it to Linux ones", info.Info.OSType)
	}
	e.Arch = info.Info.Architecture
	e.Kernel = info.Info.KernelVersion
	e.Version = info.Info.ServerVersion
	if arch, ok := map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[e.Arch]; ok {
		e.Arch = arch
	}
	e.removeAbandoned(ctx)
	return e, nil
}

// Close drops the connection.
func (e *Engine) Close() error { return e.provider.Close() }
