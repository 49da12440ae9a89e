package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const filesDir = "files"

// A file changed this recently could change again without a new timestamp.
const settleTime = 2 * time.Second

// Hash returns the hash by which the store knows content.
func Hash(content io.Reader) (string, error) {
	digest := sha256.New()
	if _, err := io.Copy(digest, content); err != nil {
		return "", err
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// HashFile returns the hash of a file, and reads it only if it has changed.
func (s *Store) HashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return "", err
	}
	inode, state := identify(stat)
	settled := time.Since(time.Unix(stat.Ctim.Unix())) > settleTime

	known, err := findRow[string](s, `SELECT hash FROM file_hashes WHERE inode = ? AND state = ?`, inode, state)
	if err != nil {
		return "", err
	}
	if known != nil {
		return *known, nil
	}
	hash, err := Hash(file)
	if err == nil && settled && !s.readOnly {
		err = s.saveHash(stat, hash)
	}
	return hash, err
}

func identify(stat unix.Stat_t) (inode, state string) {
	return fmt.Sprint(stat.Dev, stat.Ino), fmt.Sprint(stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
}

func (s *Store) saveHash(stat unix.Stat_t, hash string) error {
	inode, state := identify(stat)
	_, err := s.db.Exec(`INSERT OR REPLACE INTO file_hashes VALUES (?, ?, ?)`, inode, state, hash)
	return err
}

// LinkFile makes target a hard link to the store's one copy of source.
func (s *Store) LinkFile(source, hash, target string) error {
	return s.ShareFile(hash, target, func() error { return CopyFile(source, hash, target) })
}

// ShareFile makes target a hard link to the store's one copy of some content.
// If there is none yet, create makes target and checks its hash, and that becomes the copy.
func (s *Store) ShareFile(hash, target string, create func() error) error {
	kept := s.Path(filesDir, hash)
	if err := os.Link(kept, target); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := create(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(kept), 0o777); err != nil {
		return err
	}
	if err := os.Link(target, kept); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// It was checked as it was made, and is read-only, so it need not settle and be read again.
	var stat unix.Stat_t
	if err := unix.Stat(target, &stat); err != nil {
		return err
	}
	return s.saveHash(stat, hash)
}

// CopyFile makes target a read-only, executable copy of source, provided that
// source still has this hash.
func CopyFile(source, hash, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o555)
	if err != nil {
		return err
	}
	copied, err := Hash(io.TeeReader(in, out))
	if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
		return err
	}
	if copied != hash {
		return fmt.Errorf("%s changed while it was being copied; let its build finish, then run again", source)
	}
	return nil
}
