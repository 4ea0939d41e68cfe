//go:build linux

package ledger

// Admitted is closed once the client has been served, or a stream of its has opened.
func (l *Ledger) Admitted() <-chan struct{} { return l.admitted }
