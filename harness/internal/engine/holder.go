package engine

import (
	"context"
	"fmt"

	"github.com/moby/moby/api/types/container"
	"github.com/testcontainers/testcontainers-go"

	"github.com/racewindow/racewindow/probes/wire"
)

// Hold brings a further image within the probe's reach, under a word. Its container runs none of
// the image's programs and has no capability. It shares the probe's PID namespace, and so ends
// with the probe however that ends. It is safe to hold several at once.
func (p *Probe) Hold(ctx context.Context, image, word string, program []byte) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	created, err := p.engine.create(ctx, testcontainers.ContainerRequest{
		Image:          image,
		Entrypoint:     []string{probePath},
		Cmd:            []string{wire.HoldCommand, word},
		Labels:         map[string]string{ownerLabel: owner()},
		ConfigModifier: asProbe,
		HostConfigModifier: func(h *container.HostConfig) {
			h.AutoRemove = true
			h.Init = new(false)
			h.PidMode = container.PidMode("container:" + p.id)
			h.NetworkMode = "none"
			h.CapDrop = []string{"ALL"}
			h.SecurityOpt = []string{noSELinux} // as the probe's, which reads its files
			h.LogConfig = container.LogConfig{Type: "none"}
		},
	})
	id := idOf(created)
	if id != "" {
		p.mu.Lock()
		p.holders = append(p.holders, id)
		p.mu.Unlock()
	}
	if err == nil {
		err = p.engine.copyIn(ctx, id, program)
	}
	if err == nil {
		err = created.Start(ctx)
	}
	if err != nil {
		return fmt.Errorf("start a container of the image: %w", err)
	}
	return nil
}
