package source_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/loadout/loadout/drivers/source"
)

type packed struct {
	name, data string
	mode       fs.FileMode
}

// Writing to memory cannot fail, and a fault would show in the result.
func zipOf(entries ...packed) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Store}
		header.SetMode(e.mode | 0o644)
		file, _ := w.CreateHeader(header)
		_, _ = file.Write([]byte(e.data))
	}
	_ = w.Close()
	return b.Bytes()
}

func tarOf(entries ...packed) []byte {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	w := tar.NewWriter(z)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Mode: int64(e.mode.Perm() | 0o644), Size: int64(len(e.data))}
		if e.mode&fs.ModeSymlink != 0 {
			header.Typeflag, header.Linkname, header.Size = tar.TypeSymlink, e.data, 0
		}
		_ = w.WriteHeader(header)
		_, _ = w.Write([]byte(e.data)[:header.Size])
	}
	_, _ = w.Close(), z.Close()
	return b.Bytes()
}

var packers = map[string]func(...packed) []byte{"zip": zipOf, "tar": tarOf}

func TestArchiveKeepsBytesAndModes(t *testing.T) {
	for name, pack := range packers {
		snapshot, err := source.Unpack(pack(
			packed{name: "pdf/SKILL.md", data: "a\r\n"}, packed{name: "./pdf/bin/run", data: "b", mode: 0o755},
			packed{name: "__MACOSX/pdf/._SKILL.md"}), 0, false)
		if err != nil {
			t.Fatal(name, err)
		}
		for _, dir := range []string{"", "pdf"} {
			tree, err := snapshot.Tree(dir, source.LocalLimits)
			if err != nil || len(tree) != 2 || tree[0].Exec || tree[1].Path != "bin/run" || !tree[1].Exec {
				t.Fatalf("%s, path %q: got %v, %v", name, dir, tree, err)
			}
			if data, _ := tree[0].Read(); string(data) != "a\r\n" {
				t.Errorf("%s: got %q", name, data)
			}
		}
	}
}

func TestUnsafeArchivesAreRefused(t *testing.T) {
	many := make([]packed, 20001)
	for i := range many {
		many[i].name = fmt.Sprint(i)
	}
	for _, c := range []struct {
		want    string
		entries []packed
	}{
		{"outside the archive", []packed{{name: "a/../../x"}}},
		{"outside the archive", []packed{{name: "/etc/x"}}},
		{"outside the archive", []packed{{name: `..\x`}}},
		{"outside the archive", []packed{{name: "C:/x"}}},
		{"symbolic link", []packed{{name: "a", data: "b", mode: fs.ModeSymlink}}},
		{"twice", []packed{{name: "a"}, {name: "./a"}}},
		{"twice", []packed{{name: "a"}, {name: "a/b"}}},
		{"same name", []packed{{name: "d/Readme"}, {name: "d/README"}}},
		{"20000 entries", many},
	} {
		for name, pack := range packers {
			if _, err := source.Unpack(pack(c.entries...), 0, false); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s with %v: got %v, want %q", name, c.entries[0], err, c.want)
			}
		}
	}
}

func TestBombIsRefusedByItsHeader(t *testing.T) {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = tar.NewWriter(z).WriteHeader(&tar.Header{Name: "zeros", Size: 1 << 40}), z.Close()
	if _, err := source.Unpack(b.Bytes(), 0, false); err == nil || !strings.Contains(err.Error(), "limit of 200 MB") {
		t.Errorf("got %v", err)
	}
}

func TestPublishedPackageCopiesInnerLinks(t *testing.T) {
	for target, ok := range map[string]bool{"real": true, "../../outside": false} {
		snapshot, err := source.Unpack(tarOf(packed{name: "package/real", data: "x"},
			packed{name: "package/link", data: target, mode: fs.ModeSymlink}), 0, true)
		if err != nil {
			t.Fatal(err)
		}
		if data, err := snapshot.ReadFile("link", 10); ok != (err == nil && string(data) == "x") {
			t.Errorf("link to %s: got %q, %v", target, data, err)
		}
	}
}
