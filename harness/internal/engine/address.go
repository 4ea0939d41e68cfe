package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/cpuguy83/dockercfg"
	"github.com/moby/moby/client"

	"github.com/racewindow/racewindow/probes/wire/paths"
)

// This file finds the engine that the docker command would use: that of DOCKER_HOST, or else of
// DOCKER_CONTEXT, or else of the current context.

// address is an engine that the user has named. The zero value names none, and leaves the search
// of the usual places to testcontainers-go.
type address struct {
	namedBy string
	// variables are those that lead a client there.
	variables map[string]string
}

func findAddress() (address, error) {
	if host := os.Getenv(client.EnvOverrideHost); host != "" {
		return addressOf(client.EnvOverrideHost, host)
	}
	config, _ := dockercfg.LoadDefaultConfig() // docker, too, goes on without one that it cannot read
	name := cmp.Or(os.Getenv("DOCKER_CONTEXT"), config.CurrentContext, "default")
	if name == "default" {
		return address{}, nil
	}
	return contextAddress(name)
}

func addressOf(namedBy, host string) (address, error) {
	if strings.HasPrefix(host, "ssh://") {
		return address{}, fmt.Errorf("%s names one over ssh, which racewindow cannot reach; "+
			"forward its socket with `ssh -L`, and name that in DOCKER_HOST", namedBy)
	}
	return address{namedBy: namedBy, variables: map[string]string{client.EnvOverrideHost: host}}, nil
}

// contextAddress reads Docker's store of contexts, which files each under the hash of its name.
func contextAddress(name string) (address, error) {
	namedBy := fmt.Sprintf("the Docker context %q", name)
	configPath, err := dockercfg.ConfigPath()
	if err != nil {
		return address{}, fmt.Errorf("%s: %w", namedBy, err)
	}
	store := filepath.Join(filepath.Dir(configPath), "contexts")
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	var meta struct {
		Endpoints struct {
			Docker struct {
				Host          string
				SkipTLSVerify bool
			}
		}
	}
	data, err := os.ReadFile(filepath.Join(store, "meta", hash, "meta.json"))
	if err == nil {
		err = json.Unmarshal(data, &meta)
	}
	if err != nil {
		return address{}, fmt.Errorf("%s cannot be read; see `docker context ls`: %w", namedBy, err)
	}
	endpoint := meta.Endpoints.Docker
	found, err := addressOf(namedBy, endpoint.Host)
	if err != nil {
		return address{}, err
	}
	// A context has certificates of its own, or none.
	found.variables[client.EnvOverrideCertPath] = ""
	found.variables[client.EnvTLSVerify] = ""
	if certificates := filepath.Join(store, "tls", hash, "docker"); paths.IsFolder(certificates) {
		found.variables[client.EnvOverrideCertPath] = certificates
		if !endpoint.SkipTLSVerify {
			found.variables[client.EnvTLSVerify] = "1"
		}
	}
	return found, nil
}
