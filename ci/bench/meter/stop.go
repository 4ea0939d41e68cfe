//go:build !broken

package main

import (
	"context"
	"errors"
	"net/http"
)

// stop lets the requests under way hand over their readings, and then stores the last of those.
func stop(ctx context.Context, server *http.Server, batches *batcher) error {
	return errors.Join(server.Shutdown(ctx), batches.stop())
}
