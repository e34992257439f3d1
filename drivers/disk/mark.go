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

// NewMark gives a folder a mark of its own, which outlasts a move to another disk where both
// have extended attributes. A copy that keeps attributes has the same mark until it gets a new one.
func NewMark(dir string) { _ = setAttribute(dir, markAttribute, []byte(birth(dir))) }
