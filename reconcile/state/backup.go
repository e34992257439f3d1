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

// LinkSuffix ends the name of the file that holds the target of a link in a backup.
const LinkSuffix = ".loadout-link"

const backupTime = "20060102T150405.000Z"

// Backup is one apply's copies of what it overwrote or removed.
type Backup struct{ Dir string }

// Backups is the folder that holds the backups of every manifest.
type Backups struct{ dir, manifestID string }

// Backups gives the backups on this machine.
func (s Store) Backups() Backups { return Backups{filepath.Join(s.home, "backups"), s.ID} }

// New names a new backup of the store's manifest. It creates nothing until Save.
func (b Backups) New(now time.Time) Backup {
	return b.Named(now.UTC().Format(backupTime) + "-" + b.manifestID)
}

// Named gives the backup of a Name, which may have expired.
func (b Backups) Named(name string) Backup { return Backup{filepath.Join(b.dir, name)} }

// Name tells the backup from all others.
func (b Backup) Name() string { return filepath.Base(b.Dir) }

// Path is where the backup keeps the file or folder of a slot.
func (b Backup) Path(slotPath string) string {
	return filepath.Join(b.Dir, filepath.Clean("/"+strings.ReplaceAll(slotPath, ":", "")))
}

// Save keeps one file, which only its owner can read.
func (b Backup) Save(slotPath string, data []byte, exec bool) error {
	if err := disk.Replace(b.Path(slotPath), data, true); err != nil || !exec {
		return err
	}
	return os.Chmod(b.Path(slotPath), 0o700)
}

// Expire deletes the old backups of every manifest.
func (b Backups) Expire(now time.Time) {
	disk.Sweep(b.dir, func(entry os.DirEntry) bool {
		stamp, _, _ := strings.Cut(entry.Name(), "-")
		made, err := time.Parse(backupTime, stamp)
		return err == nil && now.Sub(made) > BackupDays*24*time.Hour
	})
}
