package pack

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// packOf holds a blob, and a delta that names it.
func packOf(base, delta []byte) []byte {
	out := bytes.NewBufferString("PACK\x00\x00\x00\x02\x00\x00\x00\x02")
	w, _ := zlib.NewWriterLevel(out, zlib.NoCompression)
	object := func(kind plumbing.ObjectType, on, data []byte) {
		out.Write(binary.AppendUvarint([]byte{0x80 | byte(kind)<<4 | byte(len(data)&15)}, uint64(len(data)>>4)))
		out.Write(on)
		w.Reset(out)
		_, _ = w.Write(data)
		_ = w.Close()
	}
	id := plumbing.ComputeHash(plumbing.BlobObject, base)
	object(plumbing.BlobObject, nil, base)
	object(plumbing.REFDeltaObject, id[:], delta)
	return append(out.Bytes(), plumbing.ZeroHash[:]...)
}

// received gives the objects of a pack, which must read the same from the
// stored file, or nil for one that is refused cleanly.
func received(t *testing.T, dir string, data []byte) (contents [][]byte) {
	path := filepath.Join(dir, "x.pack")
	first, err := Receive(t.Context(), bytes.NewReader(data), path, NewCache())
	if err != nil {
		if left, _ := os.ReadDir(dir); len(left) > 0 || !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrTooLarge) {
			t.Fatalf("%v, and left %v", err, left)
		}
		return nil
	}
	defer first.Drop()
	defer first.Close()
	stored, err := Open(path, NewCache())
	if err != nil {
		t.Fatal(err)
	}
	defer stored.Close()
	for _, o := range first.objects {
		content, err := stored.Read(o.ID, o.Kind)
		if err != nil || plumbing.ComputeHash(o.Kind, content) != o.ID {
			t.Fatalf("%s reads as %q, %v", o.ID, content, err)
		}
		contents = append(contents, content)
	}
	return contents
}

func FuzzReceive(f *testing.F) {
	f.Add(packOf([]byte(text), packfile.DiffDelta([]byte(text), []byte(text+"!"))))
	f.Add(sample(f))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) { received(t, dir, data) })
}

// FuzzDelta holds the instructions, which a checksum keeps FuzzReceive from changing, to go-git.
func FuzzDelta(f *testing.F) {
	f.Add([]byte(text), packfile.DiffDelta([]byte(text), []byte("start "+text+"!")))
	f.Add([]byte("abc"), []byte{3, 4, 0x91, 1, 2, 2, 'x', 'y'})
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, base, delta []byte) {
		contents := received(t, dir, packOf(base, delta))
		// go-git allocates the size that a delta claims.
		_, n := binary.Uvarint(delta)
		if size, m := binary.Uvarint(delta[max(n, 0):]); n <= 0 || m <= 0 || size > 1<<20 {
			return
		}
		if want, err := packfile.PatchDelta(base, delta); err == nil && (contents == nil || !bytes.Equal(contents[1], want)) {
			t.Fatalf("got %q, want %q", contents, want)
		}
	})
}
