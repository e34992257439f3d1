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
	zlib io.Reader
	out  *bufio.Reader
	buf  []byte
}

var inflaters = sync.Pool{New: func() any {
	return &inflater{out: bufio.NewReader(nil), buf: make([]byte, 64<<10)}
}}

// inflate lets use read the object at in's position. The decompressor reads no byte past
// the object's end, because in is an io.ByteReader.
func inflate(in *bufio.Reader, use func(*inflater) error) (err error) {
	z := inflaters.Get().(*inflater)
	defer inflaters.Put(z)
	if resetter, ok := z.zlib.(zlib.Resetter); ok {
		err = resetter.Reset(in, nil)
	} else {
		z.zlib, err = zlib.NewReader(in)
	}
	if err != nil {
		return err
	}
	z.out.Reset(z.zlib)
	return use(z)
}

func (p *Pack) inflate(offset int64, use func(*inflater) error) error {
	return classify(inflate(bufio.NewReader(io.NewSectionReader(p.file, offset, math.MaxInt64-offset)), use))
}

// classify turns every error that the file system did not cause into ErrCorrupt.
func classify(err error) error {
	_, isFile := errors.AsType[*fs.PathError](err)
	if err == nil || isFile || errors.Is(err, ErrCorrupt) || errors.Is(err, ErrTooLarge) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrCorrupt, err)
}

// copy copies exactly size bytes. It hides any ReadFrom method of w, since that of a bytes.Buffer would grow it.
func (z *inflater) copy(w io.Writer, r io.Reader, size int64) error {
	n, err := io.CopyBuffer(struct{ io.Writer }{w}, io.LimitReader(r, size), z.buf)
	if err == nil && n < size {
		return io.ErrUnexpectedEOF
	}
	return err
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
			from = io.NewSectionReader(base, int64(binary.LittleEndian.Uint32(fields[:4])), length)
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
