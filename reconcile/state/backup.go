package state

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/loadout/loadout/drivers/disk"
)

// BackupDays is how long a backup is kept. One may hold a user's secrets.
const BackupDays = 30

const backupTime = "20060102T150405.000Z"

// Backup is one apply's copies of what it overwrote or removed.
type Backup struct{ Dir string }

// Backup names a new backup. It creates nothing until Save.
func (s Store) Backup(now time.Time) Backup {
	return Backup{filepath.Join(s.home, "backups", now.UTC().Format(backupTime)+"-"+s.ID)}
}

// Save keeps one file, readable by its owner only, under the path of its slot.
func (b Backup) Save(path string, data []byte) error {
	return disk.Replace(filepath.Join(b.Dir, filepath.Clean("/"+strings.ReplaceAll(path, ":", ""))), data, true)
}

// ExpireBackups deletes the old backups of every manifest.
func (s Store) ExpireBackups(now time.Time) {
	dir := filepath.Join(s.home, "backups")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		stamp, _, _ := strings.Cut(entry.Name(), "-")
		if made, err := time.Parse(backupTime, stamp); err == nil && now.Sub(made) > BackupDays*24*time.Hour {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name())) // The next apply tries again.
		}
	}
}
