package secret

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// partSize fits the 2,560 bytes that Windows allows an entry, and the 3,000 or
// so of macOS. A longer value is split, and its own entry names the parts.
const (
	partSize    = 2048
	partsPrefix = "loadout-parts:"
)

// partKeys gives the keys that an entry points to; none for a plain value.
func partKeys(key, head string) []string {
	var count int
	var batch string
	if _, err := fmt.Sscanf(head, partsPrefix+"%d %s", &count, &batch); err != nil {
		return nil
	}
	var keys []string
	for i := range min(count, 2*MaxValue/partSize) {
		keys = append(keys, fmt.Sprintf("%s#%s#%d", key, batch, i))
	}
	return keys
}

func getWhole(r ring, key string) (string, error) {
	for previous := ""; ; {
		head, err := r.get(key)
		keys := partKeys(key, head)
		if err != nil || keys == nil {
			return head, err
		}
		value, err := join(r, keys)
		// Parts vanish where another process replaces the value meanwhile.
		if !errors.Is(err, ErrNotFound) || head == previous {
			return value, err
		}
		previous = head
	}
}

func join(r ring, keys []string) (string, error) {
	var encoded strings.Builder
	for _, key := range keys {
		part, err := r.get(key)
		if err != nil {
			return "", err
		}
		encoded.WriteString(part)
	}
	value, err := base64.StdEncoding.DecodeString(encoded.String())
	if err != nil {
		return "", ErrNotFound
	}
	return string(value), nil
}

// setWhole writes the entry after its parts, so a failure leaves the old value.
func setWhole(r ring, key, value string) (err error) {
	old, err := r.get(key)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	head := value
	var parts [][]byte
	if len(value) > partSize || strings.HasPrefix(value, partsPrefix) {
		parts = slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, []byte(value)), partSize))
		head = fmt.Sprintf("%s%d %s", partsPrefix, len(parts), rand.Text()[:8])
	}
	keys := partKeys(key, head)
	for i, part := range parts {
		if err := r.set(keys[i], string(part)); err != nil {
			return errors.Join(err, removeAll(r, keys[:i]))
		}
	}
	if err := r.set(key, head); err != nil {
		return err
	}
	_ = removeAll(r, partKeys(key, old)) // The new value stands either way.
	return nil
}

func removeWhole(r ring, key string) error {
	head, err := r.get(key)
	if err != nil {
		return err
	}
	return removeAll(r, append(partKeys(key, head), key))
}

func removeAll(r ring, keys []string) error {
	for _, key := range keys {
		if err := r.remove(key); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}
