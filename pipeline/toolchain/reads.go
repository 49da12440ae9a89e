package toolchain

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// headFile stands for the commit's hash among the files that a build reads: git opens it for any command.
const headFile = ".git/HEAD"

// reads are the files of a checkout that builds have opened since it was last wiped.
type reads struct {
	// Configure has those that were opened before ninja started, and Compile the others.
	Configure map[string]bool `json:"configure"`
	Compile   map[string]bool `json:"compile"`
	// CompileKnown is false if Compile may be incomplete.
	CompileKnown bool `json:"compile_known"`
}

func newReads() reads { return reads{map[string]bool{}, map[string]bool{}, true} }

// A readWatcher adds to reads as a build runs. The build opens a marker file
// when it has configured, and inotify keeps that event in order with the others.
type readWatcher struct {
	reads      reads
	configured bool        // reads.Configure is complete
	started    func(reads) // called when configured becomes true

	events     *os.File
	folders    map[int32]string // by watch descriptor
	marker     int32
	tracked    map[string]bool
	overflowed bool // the kernel has dropped events
	stopped    chan struct{}
}

// watchReads fails where inotify is absent, or has too few watches left.
func watchReads(checkout, marker string, files []string, earlier reads, started func(reads)) (*readWatcher, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, err
	}
	w := &readWatcher{
		reads: earlier, started: started, events: os.NewFile(uintptr(fd), "inotify"),
		folders: map[int32]string{}, tracked: map[string]bool{headFile: true}, stopped: make(chan struct{}),
	}
	folders := map[string]bool{path.Dir(headFile): true}
	for _, file := range files {
		w.tracked[file] = true
		folders[path.Dir(file)] = true
	}
	for folder := range folders {
		watch, err := unix.InotifyAddWatch(fd, filepath.Join(checkout, folder), unix.IN_OPEN)
		if err != nil {
			return nil, errors.Join(err, w.events.Close())
		}
		w.folders[int32(watch)] = folder
	}
	watch, err := unix.InotifyAddWatch(fd, marker, unix.IN_OPEN)
	if err != nil {
		return nil, errors.Join(err, w.events.Close())
	}
	w.marker = int32(watch)
	go func() {
		defer close(w.stopped)
		w.drain(w.events.Read)
	}()
	return w, nil
}

// stop handles the events that are still queued. Only then may the watcher's fields be used.
func (w *readWatcher) stop() error {
	err := w.events.SetReadDeadline(time.Now())
	<-w.stopped
	raw, rawErr := w.events.SyscallConn()
	if rawErr == nil {
		rawErr = raw.Control(func(fd uintptr) {
			w.drain(func(buffer []byte) (int, error) { return unix.Read(int(fd), buffer) })
		})
	}
	return errors.Join(err, rawErr, w.events.Close())
}

func (w *readWatcher) drain(read func([]byte) (int, error)) {
	buffer := make([]byte, 256<<10)
	for {
		n, err := read(buffer)
		if err != nil {
			return
		}
		for events := buffer[:n]; len(events) > 0; {
			watch := int32(binary.NativeEndian.Uint32(events))
			mask := binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			w.handleEvent(watch, mask, bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))
			events = events[end:]
		}
	}
}

func (w *readWatcher) handleEvent(watch int32, mask uint32, name []byte) {
	file := path.Join(w.folders[watch], string(name))
	switch {
	case mask&unix.IN_Q_OVERFLOW != 0:
		w.overflowed = true
		w.reads.CompileKnown = false
	case watch == w.marker && !w.overflowed && !w.configured:
		w.configured = true
		w.started(w.reads)
	case !w.tracked[file]:
	case w.configured:
		w.reads.Compile[file] = true
	default:
		w.reads.Configure[file] = true
	}
}
