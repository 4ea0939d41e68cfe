// Package internal heads the packages that two of the project's folders share,
// and that no user needs. docs/architecture.md gives the place of each.
package internal

import "embed"

// ProbeSource is those of them that the probe is compiled from.
//
//go:embed probesource.go environ/*.go evidence/*.go glob/*.go httpget/*.go paths/*.go secrets/*.go stack/*.go wire/*.go
var ProbeSource embed.FS
