//go:build broken

package main

import (
	"context"
	"errors"
	"net/http"
)

// stop ends the batcher while requests can still hand it readings.
func stop(ctx context.Context, server *http.Server, batches *batcher) error {
	return errors.Join(batches.stop(), server.Shutdown(ctx))
}
