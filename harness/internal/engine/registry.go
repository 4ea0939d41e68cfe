package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"

	"github.com/cpuguy83/dockercfg"
	"github.com/distribution/reference"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/client"
)

// pull tries once; testcontainers would retry an unreachable registry for a quarter of an hour.
// It asks for the login of this one registry, and goes on without it, as a public image needs none.
func (e *Engine) pull(ctx context.Context, name string) error {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return err
	}
	var options client.ImagePullOptions
	login, loginErr := loginFor(dockercfg.ResolveRegistryHost(reference.Domain(named)))
	if loginErr == nil {
		options.RegistryAuth, loginErr = authconfig.Encode(login)
	}
	progress, err := e.client.ImagePull(ctx, name, options)
	if err == nil {
		err = progress.Wait(ctx)
	}
	return withUnreadLogin(err, loginErr)
}

func withUnreadLogin(err, loginErr error) error {
	if err != nil && loginErr != nil {
		return fmt.Errorf("%w; it was tried with no login, as that could not be read: %w", err, loginErr)
	}
	return err
}

func loginFor(host string) (registry.AuthConfig, error) {
	user, secret, err := dockercfg.GetRegistryCredentials(host)
	if secret == "" && err == nil {
		err = findHelper(host)
	}
	if user == "" {
		return registry.AuthConfig{ServerAddress: host, IdentityToken: secret}, err
	}
	return registry.AuthConfig{ServerAddress: host, Username: user, Password: secret}, err
}

// findHelper fails if the credential helper that is set for a registry is not installed, which
// dockercfg takes for having no login.
func findHelper(host string) error {
	config, _ := dockercfg.LoadDefaultConfig() // with none there is no helper
	helper := cmp.Or(config.CredentialHelpers[host], config.CredentialsStore)
	if helper == "" {
		return nil
	}
	_, err := exec.LookPath("docker-credential-" + helper)
	return err
}

// allLogins is for a builder that pulls by itself. It leaves out those that cannot be read, which
// the build may well not need.
func allLogins() map[string]registry.AuthConfig {
	config, _ := dockercfg.LoadDefaultConfig() // with none there are no logins
	hosts := slices.AppendSeq(slices.Collect(maps.Keys(config.AuthConfigs)), maps.Keys(config.CredentialHelpers))
	logins := map[string]registry.AuthConfig{}
	for _, host := range hosts {
		if login, err := loginFor(host); err == nil {
			logins[host] = login
		}
	}
	return logins
}
