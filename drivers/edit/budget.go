package edit

import (
	"bytes"
	"sync/atomic"
)

const (
	// MaxSize is the most bytes in the files of one Budget together.
	MaxSize = 100 << 20
	// maxValues is the most values that are taken out of them, each of which costs some hundred bytes.
	maxValues = 500_000
	// bytesPerValue is how much decoded JSON counts as one more value, since its readers copy it.
	bytesPerValue = 128
)

// Budget bounds the memory of any number of documents together. Its zero value
// is ready, and it is safe for concurrent use.
//
// In JSON only the values that are asked for count, and the members of the
// objects on the way to them, so an app's own state costs its bytes alone.
type Budget struct{ bytes, values atomic.Int64 }

// Admit counts a file's size, before the file is read.
func (b *Budget) Admit(size int64) error {
	if b.bytes.Add(size) > MaxSize {
		b.bytes.Add(-size)
		return errorAt(nil, 0, "it is larger than the limit of %d MB for the apps' files together", MaxSize>>20)
	}
	return nil
}

// spend counts values, and reports whether they are within the limit.
func (d *Document) spend(values int) bool {
	if d.budget.values.Add(int64(values)) > maxValues {
		d.overspent.Store(true)
	}
	return !d.overspent.Load()
}

// tooMany gives an error once a value has been left unread, after which no answer can be trusted.
func (d *Document) tooMany() error {
	if d.overspent.Load() {
		return errorAt(nil, 0, "it holds more than the limit of %d values for the apps' files together", maxValues)
	}
	return nil
}

// tomlValues is at least the number of keys and values in TOML. It is known
// before parsing, since the parser builds a whole list before it yields any of it.
func tomlValues(src []byte) (count int) {
	for _, mark := range []byte("=,.[") {
		count += bytes.Count(src, []byte{mark})
	}
	return count
}
