package native

import (
	"fmt"
	"os"
	"runtime"

	"tracker/counter"
)

// Machine names this machine, since native runs are comparable only on one.
func Machine() (string, error) {
	host, err := os.Hostname()
	if err != nil {
		return "", err
	}
	cpu, err := counter.HostCPU()
	return fmt.Sprintf("%s, %d of %s", host, runtime.NumCPU(), cpu), err
}
