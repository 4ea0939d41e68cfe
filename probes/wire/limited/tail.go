package limited

// TailSize is how much a [Tail] keeps.
const TailSize = int(64 * KiB)

// Tail is a writer that keeps only the end of what it is given. The zero Tail is empty.
type Tail struct {
	kept    []byte
	written int64
}

func (t *Tail) Write(p []byte) (int, error) {
	t.written += int64(len(p))
	t.kept = append(t.kept, end(p)...)
	if len(t.kept) > 2*TailSize {
		t.kept = t.kept[:copy(t.kept, end(t.kept))]
	}
	return len(p), nil
}

func (t *Tail) String() string { return string(end(t.kept)) }

// IsCut reports whether its beginning is lost, perhaps in the middle of a line or a secret.
func (t *Tail) IsCut() bool { return t.written > int64(TailSize) }

func end(p []byte) []byte { return p[max(0, len(p)-TailSize):] }
