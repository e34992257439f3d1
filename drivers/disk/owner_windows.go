package disk

import "io/fs"

// A new file inherits its folder's access list.
func keepOwner(string, fs.FileInfo) {}
