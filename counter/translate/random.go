//go:build linux && amd64

package translate

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"golang.org/x/sys/unix"
)

// randomStream differs between the threads and programs of a run, so that
// their temporary names do, and is the same in every run.
func randomStream(id int32, programs int) *rand.ChaCha8 {
	var seed [32]byte
	binary.LittleEndian.PutUint32(seed[0:], uint32(id))
	binary.LittleEndian.PutUint32(seed[4:], uint32(programs))
	return rand.NewChaCha8(seed)
}

// returnRandom fills a buffer, as far as one call of the kernel's would.
func (t *task) returnRandom(addr, size uint64) error {
	data := make([]byte, min(size, 32<<20))
	t.random.Read(data)
	return t.returnBytes(addr, data)
}

func sysGetrandom(t *task) error { return t.returnRandom(t.arg(0), t.arg(1)) }

func sysRead(t *task) error {
	var stat unix.Stat_t
	err := unix.Stat(t.ProcPath(fmt.Sprint("fd/", int32(t.arg(0)))), &stat)
	if err != nil || stat.Mode&unix.S_IFMT != unix.S_IFCHR || stat.Rdev != unix.Mkdev(1, 8) && stat.Rdev != unix.Mkdev(1, 9) {
		return nil
	}
	return t.returnRandom(t.arg(1), t.arg(2))
}
