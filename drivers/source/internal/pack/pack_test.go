package pack

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/loadout/loadout/drivers/source/gittest"
)

var text = strings.Repeat("some line\n", 30) + "and a different end"

// sample returns a pack in which one blob is a delta that names its base by id.
func sample(t testing.TB) []byte {
	repo := gittest.Init(t, t.TempDir())
	repo.Commit(gittest.Text(map[string]string{"a": text, "b": text + "!"}))
	name := repo.Pipe([]byte("main\n"), "pack-objects", "--revs", "--no-reuse-delta", "out")
	data, err := os.ReadFile(filepath.Join(repo.Dir, "out-"+name+".pack"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readText(p *Pack) ([]byte, error) {
	return p.Read(plumbing.ComputeHash(plumbing.BlobObject, []byte(text)), plumbing.BlobObject)
}

func TestDamageNeverGivesOtherContent(t *testing.T) {
	good, dir := sample(t), t.TempDir()
	path := filepath.Join(dir, "x.pack")
	for i := range good {
		if _, err := Receive(t.Context(), bytes.NewReader(good[:i]), path, NewCache()); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("cut at %d: %v", i, err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("failures left %v", left)
	}
	for i := range good {
		damaged := bytes.Clone(good)
		damaged[i] ^= 1 << (i % 8)
		var data []byte
		p, err := Receive(t.Context(), bytes.NewReader(damaged), path, NewCache())
		if err == nil {
			data, err = readText(p)
			_ = p.Close()
		}
		if string(data) != text && !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrTooLarge) {
			t.Fatalf("flipped at %d: %q, %v", i, data, err)
		}
	}
}

func TestAStoredIndexIsNotBelieved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.pack")
	received, err := Receive(t.Context(), bytes.NewReader(sample(t)), path, NewCache())
	if err != nil {
		t.Fatal(err)
	}
	defer received.Close()
	p, err := Open(path, NewCache())
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if data, err := readText(p); string(data) != text {
		t.Fatalf("got %q, %v", data, err)
	}
	id := func(content string) plumbing.Hash { return plumbing.ComputeHash(plumbing.BlobObject, []byte(content)) }
	p.byID[id(text)] = p.byID[id(text+"!")]
	if data, err := readText(p); !errors.Is(err, ErrCorrupt) {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestContentLargerThanTheCacheIsReadWhole(t *testing.T) {
	repo, files := gittest.Init(t, t.TempDir()), map[string]string{}
	for i := range 2 * capacity / 100_000 {
		files[strconv.Itoa(i)] = strings.Repeat(fmt.Sprintf("%9d\n", i), 10_000)
	}
	repo.Commit(gittest.Text(files))
	name := repo.Pipe([]byte("main\n"), "pack-objects", "--revs", "--no-reuse-delta", "out")
	stream, err := os.Open(filepath.Join(repo.Dir, "out-"+name+".pack"))
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	dir := t.TempDir()
	p, err := Receive(t.Context(), stream, filepath.Join(dir, "x.pack"), NewCache())
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	for name, want := range files {
		id := plumbing.ComputeHash(plumbing.BlobObject, []byte(want))
		if data, err := p.Read(id, plumbing.BlobObject); string(data) != want {
			t.Fatalf("file %s has other content: %v", name, err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("left %v", left)
	}
}
