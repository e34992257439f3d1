//go:build !linux && !darwin

package disk

import (
	"errors"
	"io/fs"
)

// HardLinked reports whether a file has more than one name, which this OS does not tell.
func HardLinked(fs.FileInfo) bool { return false }

func attribute(string, string) ([]byte, error) { return nil, errors.ErrUnsupported }

func setAttribute(string, string, []byte) error { return errors.ErrUnsupported }

func copyAttributes(string, string) {}
