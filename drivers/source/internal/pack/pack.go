// Package pack keeps a git pack in one file, with an index behind it, and reads
// objects from it in bounded memory. Every object is known by the hash of its
// own content. The package never touches the network.
package pack

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
)

// ErrCorrupt reports a pack that is malformed or lacks an object.
var ErrCorrupt = errors.New("damaged git data")

// object is one entry of a pack.
type object struct {
	id plumbing.Hash
	// kind and size describe the content, after any delta is applied.
	kind plumbing.ObjectType
	size int64
	// offset is where the compressed bytes start.
	offset int64
	// base is the index of the object that a delta applies to, or noBase.
	base int32
}

const noBase = -1

// Pack is an open pack. It is safe for concurrent use.
type Pack struct {
	file    *os.File
	path    string
	objects []object
	byID    map[plumbing.Hash]int32
	// hashed says that this process computed the ids, and did not read them.
	hashed bool
	// checked marks each object that has been held to its id.
	checked []atomic.Bool
	memory  *Memory
	// firstKey sets this pack's keys in memory apart from those of others.
	firstKey int64
}

func newPack(file *os.File, path string, memory *Memory) *Pack {
	return &Pack{file: file, path: path, memory: memory, firstKey: memory.packs.Add(1) << 32}
}

// Close releases the file.
func (p *Pack) Close() error { return p.file.Close() }

// Drop deletes a pack that proved to be damaged.
func (p *Pack) Drop() {
	// Windows deletes no open file.
	if runtime.GOOS == "windows" {
		_ = p.Close()
	}
	_ = os.Remove(p.path)
}

func (p *Pack) find(id plumbing.Hash, kind plumbing.ObjectType) (int32, error) {
	i, ok := p.byID[id]
	if !ok || p.objects[i].kind != kind {
		return 0, fmt.Errorf("%w: no %s %s", ErrCorrupt, kind, id)
	}
	return i, nil
}

// Size returns the length of an object without reading it.
func (p *Pack) Size(id plumbing.Hash, kind plumbing.ObjectType) (int64, error) {
	i, err := p.find(id, kind)
	if err != nil {
		return 0, err
	}
	return p.objects[i].size, nil
}

// Read returns an object's content, which the caller does not modify.
func (p *Pack) Read(id plumbing.Hash, kind plumbing.ObjectType) ([]byte, error) {
	i, err := p.find(id, kind)
	if err != nil {
		return nil, err
	}
	if data, ok := p.takeBack(i); ok {
		return data, nil
	}
	data, ok := p.kept(i)
	if !ok {
		if data, err = p.collect(i, func(w io.Writer) error { return p.expand(w, i) }); err != nil {
			return nil, err
		}
	}
	if !p.hashed && !p.checked[i].Load() {
		if plumbing.ComputeHash(kind, data) != id {
			return nil, fmt.Errorf("%w: %s %s has other content", ErrCorrupt, kind, id)
		}
		p.checked[i].Store(true)
	}
	if kind == plumbing.BlobObject && p.compressed(i) {
		p.setAside(i, data)
	}
	return data, nil
}

// compressed is false for a picture or the like, which the pack holds as it is.
func (p *Pack) compressed(i int32) bool {
	o := p.objects[i]
	return o.base != noBase || int(i)+1 == len(p.objects) || p.objects[i+1].offset-o.offset < o.size
}

// collect returns what write produces as the content of object i.
func (p *Pack) collect(i int32, write func(io.Writer) error) ([]byte, error) {
	out := bytes.NewBuffer(make([]byte, 0, p.objects[i].size))
	if err := write(out); err != nil {
		return nil, err
	}
	p.keep(i, out.Bytes())
	return out.Bytes(), nil
}

// expand writes an object's content.
func (p *Pack) expand(w io.Writer, i int32) error {
	o := p.objects[i]
	if o.base == noBase {
		return p.inflate(o.offset, func(z *inflater) error { return z.copyAll(w, o.size) })
	}
	base, err := p.hold(o.base)
	if err != nil {
		return err
	}
	defer base.release()
	return p.inflate(o.offset, func(z *inflater) error {
		if size, err := z.deltaHeader(); err != nil || size != o.size {
			return errors.Join(ErrCorrupt, err)
		}
		return z.patch(w, base, o.size)
	})
}

// held is an object's content for random access: in memory if it is small, and
// otherwise in a scratch file.
type held struct {
	io.ReaderAt
	scratch *os.File
}

func (h held) release() {
	if h.scratch != nil {
		_ = h.scratch.Close()
		_ = os.Remove(h.scratch.Name())
	}
}

func (p *Pack) hold(i int32) (held, error) {
	if data, ok := p.kept(i); ok {
		return held{ReaderAt: bytes.NewReader(data)}, nil
	}
	return p.holdOutput(i, func(w io.Writer) error { return p.expand(w, i) })
}

// holdOutput holds what write produces as the content of object i.
func (p *Pack) holdOutput(i int32, write func(io.Writer) error) (held, error) {
	if p.objects[i].size <= maxInMemory {
		data, err := p.collect(i, write)
		return held{ReaderAt: bytes.NewReader(data)}, err
	}
	scratch, err := os.CreateTemp(filepath.Dir(p.path), ScratchPrefix)
	if err != nil {
		return held{}, err
	}
	h := held{ReaderAt: scratch, scratch: scratch}
	buffered := bufio.NewWriter(scratch)
	if err := errors.Join(write(buffered), buffered.Flush()); err != nil {
		h.release()
		return held{}, err
	}
	return h, nil
}

// ScratchPrefix starts the name of each file beside a pack that is not yet, or
// will never be, a pack itself.
const ScratchPrefix = "scratch-"
