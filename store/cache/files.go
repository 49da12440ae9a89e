package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"golang.org/x/sys/unix"
)

// filesDir has one copy of each file that toolchains share, named by its hash.
const filesDir = "files"

// A file changed this recently could change again without a new timestamp.
const settleTime = 2 * time.Second

// Hash returns the hash by which the data folder names content.
func Hash(content io.Reader) (string, error) {
	digest := sha256.New()
	if _, err := io.Copy(digest, content); err != nil {
		return "", err
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

var hashForm = regexp.MustCompile(`^[0-9a-f]{64}$`)

// IsHash reports whether a string from another machine is a hash, and so safe in a path.
func IsHash(word string) bool { return hashForm.MatchString(word) }

// HashFile reads the file only if it has changed since its hash was saved.
func (f *Folder) HashFile(path string) (string, error) {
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

	known, err := f.index.KnownHash(inode, state)
	if err != nil {
		return "", err
	}
	if known != nil {
		return *known, nil
	}
	hash, err := Hash(file)
	if err == nil && settled && !f.readOnly {
		err = f.index.SaveHash(inode, state, hash)
	}
	return hash, err
}

func identify(stat unix.Stat_t) (inode, state string) {
	return fmt.Sprint(stat.Dev, stat.Ino), fmt.Sprint(stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
}

// ShareFile makes target a hard link to the shared copy of some content. If there is no copy yet,
// create must make target and check its hash, and target becomes the shared copy.
func (f *Folder) ShareFile(hash, target string, create func() error) error {
	shared := f.Path(filesDir, hash)
	if err := os.Link(shared, target); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := create(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(shared), 0o777); err != nil {
		return err
	}
	if err := os.Link(target, shared); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// The file is checked and read-only, so its hash can be saved without waiting for settleTime.
	var stat unix.Stat_t
	if err := unix.Stat(target, &stat); err != nil {
		return err
	}
	inode, state := identify(stat)
	return f.index.SaveHash(inode, state, hash)
}

// Discard removes a damaged folder, and each shared file that is damaged too.
func (f *Folder) Discard(folder string) error {
	err := f.removeSharedFiles(func(path string) bool {
		hash, err := f.HashFile(path)
		return err != nil || hash != filepath.Base(path) || unix.Access(path, unix.X_OK) != nil
	})
	return errors.Join(err, ignoreAbsent(removeAtomically(folder)))
}

func (f *Folder) removeSharedFiles(unwanted func(path string) bool) error {
	files, err := os.ReadDir(f.Path(filesDir))
	for _, file := range files {
		path := f.Path(filesDir, file.Name())
		if !unwanted(path) {
			continue
		}
		if err := os.Remove(path); ignoreAbsent(err) != nil {
			return err
		}
	}
	return ignoreAbsent(err)
}

// CopyFile makes target a read-only, executable copy of source, which must still have this hash.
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
