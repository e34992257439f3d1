package pack

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"sync"
)

// inflater reads one compressed object after another, and reuses its buffers.
type inflater struct {
	in   *bufio.Reader
	zlib io.Reader
	out  *bufio.Reader
	buf  []byte
}

var inflaters = sync.Pool{New: func() any {
	return &inflater{in: bufio.NewReader(nil), out: bufio.NewReader(nil), buf: make([]byte, 64<<10)}
}}

// start begins the object at in's position. The decompressor reads no byte past
// the object's end, because in is an io.ByteReader.
func (z *inflater) start(in *bufio.Reader) (err error) {
	if resetter, ok := z.zlib.(zlib.Resetter); ok {
		err = resetter.Reset(in, nil)
	} else {
		z.zlib, err = zlib.NewReader(in)
	}
	z.out.Reset(z.zlib)
	return err
}

func (p *Pack) inflate(offset int64, use func(*inflater) error) error {
	z := inflaters.Get().(*inflater)
	defer inflaters.Put(z)
	z.in.Reset(io.NewSectionReader(p.file, offset, math.MaxInt64-offset))
	err := z.start(z.in)
	if err == nil {
		err = use(z)
	}
	return classify(err)
}

// classify turns every error that the file system did not cause into ErrCorrupt.
func classify(err error) error {
	_, isFile := errors.AsType[*fs.PathError](err)
	if err == nil || isFile || errors.Is(err, ErrCorrupt) || errors.Is(err, ErrTooLarge) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrCorrupt, err)
}

func (z *inflater) copy(w io.Writer, r io.Reader, size int64) error {
	for size > 0 {
		chunk := z.buf[:min(size, int64(len(z.buf)))]
		if _, err := io.ReadFull(r, chunk); err != nil {
			return err
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
		size -= int64(len(chunk))
	}
	return nil
}

// copyAll copies an object that has exactly size bytes.
func (z *inflater) copyAll(w io.Writer, size int64) error {
	if err := z.copy(w, z.out, size); err != nil {
		return err
	}
	return z.end()
}

func (z *inflater) end() error {
	switch _, err := z.out.ReadByte(); {
	case err == nil:
		return errors.New("an object is longer than it claims")
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

// deltaHeader returns the size of a delta's result.
func (z *inflater) deltaHeader() (int64, error) {
	if _, err := binary.ReadUvarint(z.out); err != nil {
		return 0, err
	}
	size, err := binary.ReadUvarint(z.out)
	return int64(min(size, maxExpanded+1)), err
}

// patch applies the instructions of a delta as they are inflated. go-git's own
// functions for this hold the base in memory or read it again at each step back.
func (z *inflater) patch(w io.Writer, base io.ReaderAt, size int64) error {
	var fromBase io.SectionReader
	for size > 0 {
		op, err := z.out.ReadByte()
		if err != nil {
			return err
		}
		from, length := io.Reader(z.out), int64(op)
		if op&0x80 != 0 {
			// Each low bit of op announces one byte: four of offset, three of length.
			var fields [8]byte
			for bit := range 7 {
				if op&(1<<bit) != 0 {
					if fields[bit], err = z.out.ReadByte(); err != nil {
						return err
					}
				}
			}
			if length = int64(binary.LittleEndian.Uint32(fields[4:])); length == 0 {
				length = 1 << 16
			}
			fromBase = *io.NewSectionReader(base, int64(binary.LittleEndian.Uint32(fields[:4])), length)
			from = &fromBase
		}
		if length == 0 || length > size {
			return errors.New("a delta has an invalid instruction")
		}
		if err := z.copy(w, from, length); err != nil {
			return err
		}
		size -= length
	}
	return z.end()
}
