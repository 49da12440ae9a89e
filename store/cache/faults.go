package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Faults are recognized by their text, because that is how tools and other machines report them.
func containsAny(message string, phrases ...string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// SaysDiskFull reports whether a message from the system, SQLite or a tool is about a full disk.
func SaysDiskFull(message string) bool {
	return containsAny(message, unix.ENOSPC.Error(), unix.EDQUOT.Error(), "database or disk is full")
}

// Remedy returns what to do about an error that comes from a full disk, a damaged database
// or an unsuitable file system, or "".
func Remedy(err error) string {
	switch {
	case SaysDiskFull(err.Error()):
		return "The disk is full. Make room, as tracker gc --max-size 0 does; " +
			"finished work is kept, and the same command resumes."
	case containsAny(err.Error(), "file is not a database", "disk image is malformed", "malformed database schema"):
		return DatabaseName + " in the data folder is damaged. Restore a backup of it, or move it away, with any " +
			DatabaseName + "-wal, to measure afresh; corpora are kept."
	case containsAny(err.Error(), onNetwork, onNoexec, cannotFlock):
		return "Put the data folder on a local disk that allows execution, and name it with --data or TRACKER_DATA."
	}
	return ""
}

// DiskFull reports whether the folder's disk has too little room for a compiler to be trusted.
func (f *Folder) DiskFull() bool {
	const leastBytes, leastFiles = 1 << 20, 16
	var disk unix.Statfs_t
	if unix.Statfs(f.dir, &disk) != nil {
		return false
	}
	if os.Geteuid() == 0 {
		disk.Bavail = disk.Bfree
	}
	// A file system that has no such limit gives a total of zero.
	return disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < leastBytes || disk.Files > 0 && disk.Ffree < leastFiles
}

// These end the messages of errors that only another data folder fixes. Remedy looks for them.
const (
	onNetwork   = "a network file system, where its locks and its database are not safe"
	onNoexec    = "mounted noexec, so the tools that are kept in it cannot run"
	cannotFlock = "its file system does not support the tracker's locks"
)

// networkFileSystems maps statfs types to names. FUSE and 9p are left out, since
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

// explainLock rewords the errors by which a file system refuses a lock.
// NFS gives EBADF for an exclusive lock on a file that is open only for reading.
func explainLock(path string, err error) error {
	if errors.Is(err, unix.EBADF) || errors.Is(err, unix.ENOLCK) || errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("cannot lock %s: %s (%w)", path, cannotFlock, err)
	}
	return err
}
