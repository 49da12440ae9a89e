//go:build linux && amd64

package translate

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"golang.org/x/sys/unix"
)

// randomStream is the same in every run. It differs between the threads and programs of a run, so that their
// temporary names differ.
func randomStream(id int32, execs int) *rand.ChaCha8 {
	var seed [32]byte
	binary.LittleEndian.PutUint32(seed[0:], uint32(id))
	binary.LittleEndian.PutUint32(seed[4:], uint32(execs))
	return rand.NewChaCha8(seed)
}

// returnRandom fills a buffer, up to the kernel's limit for one call.
func (t *task) returnRandom(addr, size uint64) error {
	data := make([]byte, min(size, 32<<20))
	t.random.Read(data)
	return t.returnBytes(addr, data)
}

func sysGetrandom(t *task) error { return t.returnRandom(t.arg(0), t.arg(1)) }

func sysRead(t *task) error {
	var stat unix.Stat_t
	err := unix.Stat(t.ProcPath(fmt.Sprint("fd/", int32(t.arg(0)))), &stat)
	isRandom := stat.Rdev == unix.Mkdev(1, 8) || stat.Rdev == unix.Mkdev(1, 9) // /dev/random, /dev/urandom
	if err != nil || stat.Mode&unix.S_IFMT != unix.S_IFCHR || !isRandom {
		return nil
	}
	return t.returnRandom(t.arg(1), t.arg(2))
}
