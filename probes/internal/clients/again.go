//go:build linux

package clients

// LastID returns the highest id that has been handed out or passed over.
func (all *All) LastID() int { return int(all.lastID.Load()) }

// SkipIDs has the ids begin after this one. It comes before the clients start.
func (all *All) SkipIDs(last int) { all.lastID.Store(int64(last)) }
