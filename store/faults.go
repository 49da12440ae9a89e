package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Faults are told by their words, since tools and other machines report them as text.
func says(message string, phrases ...string) bool {
	message = strings.ToLower(message)
	for _, phrase := range phrases {
		if strings.Contains(message, phrase) {
			return true
		}
	}
	return false
}

// SaysDiskFull reports whether a message from the system, SQLite or a tool is about a full disk.
func SaysDiskFull(message string) bool {
	return says(message, unix.ENOSPC.Error(), unix.EDQUOT.Error(), "database or disk is full")
}

// Remedy returns what to do about an error that comes from a full disk, a damaged database
// or an unsuitable file system, or "".
func Remedy(err error) string {
	switch {
	case SaysDiskFull(err.Error()):
		return "The disk is full. Make room, as tracker gc --max-size 0 does; finished work is kept, and the same command resumes."
	case says(err.Error(), "file is not a database", "disk image is malformed", "malformed database schema"):
		return databaseName + " in the data folder is damaged. Restore a backup of it, or move it away, with any " +
			databaseName + "-wal, to measure afresh; corpora are kept."
	case says(err.Error(), onNetwork, onNoexec, cannotFlock):
		return "Put the data folder on a local disk that allows execution, and name it with --data or TRACKER_DATA."
	}
	return ""
}

// DiskFull reports whether the folder's disk has too little room for a compiler to be trusted.
func (s *Store) DiskFull() bool {
	const leastBytes, leastFiles = 1 << 20, 16
	var disk unix.Statfs_t
	if unix.Statfs(s.dir, &disk) != nil {
		return false
	}
	if os.Geteuid() == 0 {
		disk.Bavail = disk.Bfree
	}
	// A file system that has no such limit gives a total of zero.
	return disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < leastBytes || disk.Files > 0 && disk.Ffree < leastFiles
}

// Discard removes a damaged folder, and each shared file that no longer has its hash.
func (s *Store) Discard(folder string) error {
	files, err := os.ReadDir(s.Path(filesDir))
	for _, file := range files {
		path := s.Path(filesDir, file.Name())
		if hash, unreadable := s.HashFile(path); unreadable != nil || hash != file.Name() || unix.Access(path, unix.X_OK) != nil {
			err = errors.Join(err, ignoreAbsent(os.Remove(path)))
		}
	}
	return cmp.Or(ignoreAbsent(err), ignoreAbsent(removeWhole(folder)))
}

// removeWhole takes a folder's name first, so that no one sees half of it. It needs no room,
// not even for the scratch folder. What a kill leaves is one more entry for Evict.
func removeWhole(folder string) error {
	bin := filepath.Join(filepath.Dir(folder), rand.Text())
	if err := os.Rename(folder, bin); err != nil {
		return err
	}
	return os.RemoveAll(bin)
}
