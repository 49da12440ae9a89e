//go:build linux && !amd64

package ptrace

func legacyFileAccess(Call) (fileAccess, bool) { return fileAccess{}, false }
