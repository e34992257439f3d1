package disk

// markAttribute is the extended attribute that carries a folder's mark to another disk.
const markAttribute = "user.loadout.folder"

// Mark gives a text that stays the same when a folder is renamed or moved, and
// that no clone or download has. It is "" where the file system offers none.
func Mark(dir string) string {
	if mark, err := attribute(dir, markAttribute); err == nil {
		return string(mark)
	}
	return birth(dir)
}

// KeepMark makes a folder's mark outlast a move to another disk, where both disks
// have extended attributes. A copy that keeps attributes then has the mark too.
func KeepMark(dir string) { _ = setAttribute(dir, markAttribute, []byte(Mark(dir))) }
