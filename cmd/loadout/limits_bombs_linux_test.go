package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
)

// deflated gives megabytes of zeros as blocks that are not the last, at the cost of compressing one.
func deflated(megabytes int) []byte {
	var block bytes.Buffer
	w, _ := flate.NewWriter(&block, flate.BestCompression)
	_, _ = w.Write(make([]byte, mb))
	_ = w.Flush()
	return bytes.Repeat(block.Bytes(), megabytes)
}

var lastBlock = []byte{1, 0, 0, 0xff, 0xff}

// zipBomb holds a skill with a file of zeros, whose header may lie about its size.
func (p trial) zipBomb(megabytes int, claimed uint64) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	file, err := archive.Create("SKILL.md")
	p.must(err)
	_, _ = io.WriteString(file, skillHead)
	data := append(deflated(megabytes), lastBlock...)
	file, err = archive.CreateRaw(&zip.FileHeader{
		Name: "zeros.bin", Method: zip.Deflate, CompressedSize64: uint64(len(data)), UncompressedSize64: claimed,
	})
	p.must(err)
	_, _ = file.Write(data)
	p.must(archive.Close())
	return packed.String()
}

// gzipBomb holds files of zeros. A gzip file may be a row of members, so one megabyte is compressed once.
func (p trial) gzipBomb(files, megabytes int) string {
	member := func(data []byte) string {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(data)
		p.must(w.Close())
		return packed.String()
	}
	var packed strings.Builder
	content := strings.Repeat(member(make([]byte, mb)), megabytes)
	for i := range files {
		var header bytes.Buffer
		p.must(tar.NewWriter(&header).WriteHeader(&tar.Header{Name: fmt.Sprint("f", i), Size: int64(megabytes) * mb}))
		packed.WriteString(member(header.Bytes()) + content)
	}
	return packed.String()
}

// gitBomb serves a repository whose one file is zeros. The pack is made here, since git takes seconds over it.
func gitBomb(megabytes int, claimed int64) func(trial) {
	return func(p trial) {
		pack := bytes.NewBufferString("PACK\x00\x00\x00\x02\x00\x00\x00\x03")
		header := func(kind plumbing.ObjectType, size int64) {
			pack.Write(binary.AppendUvarint([]byte{0x80 | byte(kind)<<4 | byte(size&15)}, uint64(size>>4)))
		}
		object := func(kind plumbing.ObjectType, text string) plumbing.Hash {
			header(kind, int64(len(text)))
			w := zlib.NewWriter(pack)
			_, _ = io.WriteString(w, text)
			p.must(w.Close())
			return plumbing.ComputeHash(kind, []byte(text))
		}
		id := sha1.New()
		fmt.Fprintf(id, "blob %d\x00", claimed)
		// A blob that claims another size is never read to its end.
		for zeros, left := make([]byte, mb), claimed; left > 0 && claimed == int64(megabytes)*mb; left -= mb {
			id.Write(zeros)
		}
		tree := object(plumbing.TreeObject, "100644 SKILL.md\x00"+string(id.Sum(nil)))
		commit := object(plumbing.CommitObject, fmt.Sprintf("tree %s\n\nZeros\n", tree))
		header(plumbing.BlobObject, claimed)
		pack.Write(slices.Concat([]byte{0x78, 1}, deflated(megabytes), lastBlock))
		// The Adler-32 of zeros depends only on their count. The pack's own checksum is not read.
		pack.Write(append(binary.BigEndian.AppendUint32(nil, uint32(claimed%65521)<<16|1), make([]byte, sha1.Size)...))

		p.declareSkill(p.host(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			lines := pktline.NewEncoder(w)
			if r.Method == http.MethodGet {
				_, _ = lines.Encodef("%s HEAD\x00shallow side-band-64k\n", commit), lines.Flush()
				return
			}
			_, _ = lines.Flush(), lines.EncodeString("NAK\n")
			_, _ = sideband.NewMuxer(sideband.Sideband, w).Write(pack.Bytes())
			_ = lines.Flush()
		})) + "/kit.git")
	}
}
