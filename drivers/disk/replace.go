package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Replace puts data at path whole or not at all, readable by its owner only,
// and makes the folders on the way. With durable, the data survives a power cut.
func Replace(path string, data []byte, durable bool) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	if err = fill(temp, data, durable); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// Create writes a new file with the given mode, less the umask. It never
// follows a link or overwrites.
func Create(path string, data []byte, mode fs.FileMode, durable bool) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|nonBlocking, mode)
	if err != nil {
		return err
	}
	return fill(file, data, durable)
}

func fill(file *os.File, data []byte, durable bool) error {
	_, err := file.Write(data)
	if err == nil && durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// nonBlocking spares the four fcntl calls that os.OpenFile otherwise spends on
// each file. It has no effect on a regular file.
const nonBlocking = syscall.O_NONBLOCK
