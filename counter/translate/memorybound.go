//go:build linux && amd64

package translate

// A memoryBound spares the readings that cannot raise the peak, as when a program frees one block after another.
// A page appears only by a fault of the process or by a write of the tracer, one at a time.
type memoryBound struct {
	bytes  uint64 // the last reading, less what has been freed since, and with all that the tracer has written
	faults uint64 // of the process at that reading; 0 if there is no bound
}

// newMemoryBound gives none while another process could write to this one, or a thread could fault meanwhile.
func (t *task) newMemoryBound(reading uint64) memoryBound {
	if len(t.run.tasks) > 1 {
		return memoryBound{}
	}
	return memoryBound{reading, t.PageFaults()}
}

// isWithin reports that the task's process certainly has no more memory than this.
func (b memoryBound) isWithin(t *task, bytes uint64) bool {
	if b.faults == 0 {
		return false
	}
	faults := t.PageFaults()
	return faults >= b.faults && b.bytes+(faults-b.faults)*pageSize <= bytes
}

// WriteAt is the thread's, whose faults the kernel counts as the tracer's.
func (t *task) WriteAt(data []byte, addr int64) (int, error) {
	if size := uint64(len(data)); !reserved(uint64(addr), size) {
		t.space.bound.bytes += roundUp(uint64(addr)%pageSize+size, pageSize)
	}
	return t.Thread.WriteAt(data, addr)
}
