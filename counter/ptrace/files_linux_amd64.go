package ptrace

import "golang.org/x/sys/unix"

// legacyFileAccess decodes the calls that newer architectures lack.
func legacyFileAccess(call Call) (fileAccess, bool) {
	switch call.Number {
	case unix.SYS_OPEN:
		return fileAccess{dir: unix.AT_FDCWD, pathAt: call.Args[0], flags: call.Args[1]}, true
	case unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS:
		return fileAccess{dir: unix.AT_FDCWD, pathAt: call.Args[0], probe: true}, true
	case unix.SYS_CREAT:
		return fileAccess{dir: unix.AT_FDCWD, pathAt: call.Args[0], flags: unix.O_CREAT}, true
	}
	return fileAccess{}, false
}
