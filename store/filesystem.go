package store

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// These end the messages of errors that only another data folder fixes. Remedy looks for them.
const (
	onNetwork   = "a network file system, where its locks and its database are not safe"
	onNoexec    = "mounted noexec, so the tools that are kept in it cannot run"
	cannotFlock = "its file system does not support the tracker's locks"
)

// networkFileSystems has their names by statfs type. FUSE and 9p are left out, since
// containers and sandboxes also show local disks through them.
var networkFileSystems = map[uint32]string{
	unix.NFS_SUPER_MAGIC:  "NFS",
	unix.SMB_SUPER_MAGIC:  "SMB",
	unix.SMB2_SUPER_MAGIC: "SMB",
	unix.CIFS_SUPER_MAGIC: "SMB",
	unix.AFS_SUPER_MAGIC:  "AFS",
	unix.AFS_FS_MAGIC:     "AFS",
	unix.CODA_SUPER_MAGIC: "Coda",
}

// Tests replace these, since they cannot mount a network file system.
var (
	statfs    = unix.Statfs
	flockFile = unix.Flock
)

// checkFileSystem refuses a place where a run cannot work. The folder need not exist yet.
func checkFileSystem(dir string) error {
	var disk unix.Statfs_t
	err := statfs(dir, &disk)
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return checkFileSystem(filepath.Dir(dir))
	}
	if err != nil {
		return nil // if the folder is unusable, the next step says why
	}
	if name, ok := networkFileSystems[uint32(disk.Type)]; ok {
		return fmt.Errorf("it is on %s, %s", name, onNetwork)
	}
	if disk.Flags&unix.ST_NOEXEC != 0 {
		return errors.New("its file system is " + onNoexec)
	}
	return nil
}

// explainLock names the cause of the errors by which a file system refuses a lock.
// NFS gives EBADF for an exclusive lock on a file that is open only for reading.
func explainLock(path string, err error) error {
	if errors.Is(err, unix.EBADF) || errors.Is(err, unix.ENOLCK) || errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("cannot lock %s: %s (%w)", path, cannotFlock, err)
	}
	return err
}
