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
	settled := time.Since(time.Unix(stat.Ctim.Unix())) > settleTime

	known, err := f.index.KnownHash(identify(stat))
	if err != nil {
		return "", err
	}
	if known != nil {
		return *known, nil
	}
	hash, err := Hash(file)
	if err == nil && settled && !f.readOnly {
		err = f.saveHash(stat, hash)
	}
	return hash, err
}

func identify(stat unix.Stat_t) (inode, state string) {
	return fmt.Sprint(stat.Dev, stat.Ino), fmt.Sprint(stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
}

func (f *Folder) saveHash(stat unix.Stat_t, hash string) error {
	inode, state := identify(stat)
	return f.index.SaveHash(inode, state, hash)
}

// knownToHave reports whether this hash is saved for the file as it is now, and returns that state.
func (f *Folder) knownToHave(path, hash string) (stat unix.Stat_t, known bool) {
	if unix.Stat(path, &stat) != nil {
		return stat, false
	}
	saved, _ := f.index.KnownHash(identify(stat)) // on an error the caller reads the file
	return stat, saved != nil && *saved == hash
}

// ShareFile makes target a hard link to the shared copy of some content. If there is no copy yet,
// create must make target and check its hash, and target becomes the shared copy.
func (f *Folder) ShareFile(hash, target string, create func() error) error {
	shared := f.Path(filesDir, hash)
	if err := f.linkShared(shared, hash, target); !errors.Is(err, fs.ErrNotExist) {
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
	return f.saveHash(stat, hash)
}

// linkShared carries a saved hash over the new link, which changes the file's ctime and nothing else.
func (f *Folder) linkShared(shared, hash, target string) error {
	before, known := f.knownToHave(shared, hash)
	if err := os.Link(shared, target); err != nil || !known {
		return err
	}
	var after unix.Stat_t
	err := unix.Stat(target, &after)
	if err != nil || after.Ino != before.Ino || after.Size != before.Size || after.Mtim != before.Mtim {
		return err
	}
	return f.saveHash(after, hash)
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
	if _, err := copyFile(source, target); err != nil {
		return err
	}
	return checkCopy(source, hash, target)
}

// CopyHashed is CopyFile for a hash from HashFile. It does not read the copy if source has not changed since then.
func (f *Folder) CopyHashed(source, hash, target string) error {
	before, known := f.knownToHave(source, hash)
	after, err := copyFile(source, target)
	if err != nil || known && sameState(before, after) {
		return err
	}
	return checkCopy(source, hash, target)
}

func checkCopy(source, hash, target string) error {
	file, err := os.Open(target)
	if err != nil {
		return err
	}
	defer file.Close()
	copied, err := Hash(file)
	if err == nil && copied != hash {
		return fmt.Errorf("%s changed while it was being copied; let its build finish, then run again", source)
	}
	return err
}

func sameState(a, b unix.Stat_t) bool {
	return a.Dev == b.Dev && a.Ino == b.Ino && a.Size == b.Size && a.Mtim == b.Mtim && a.Ctim == b.Ctim
}

// copyFile leaves the copying to the kernel, which shares the blocks on a file system that can.
func copyFile(source, target string) (sourceAfter unix.Stat_t, err error) {
	in, err := os.Open(source)
	if err != nil {
		return sourceAfter, err
	}
	defer in.Close()
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o555)
	if err != nil {
		return sourceAfter, err
	}
	_, err = io.Copy(out, in)
	if err == nil {
		err = unix.Fstat(int(in.Fd()), &sourceAfter)
	}
	if err == nil {
		err = out.Sync()
	}
	return sourceAfter, errors.Join(err, out.Close())
}
