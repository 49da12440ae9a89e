package counter

import (
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

var modelLine = regexp.MustCompile(`(?m)^(?:model name|model|cpu family|CPU implementer|CPU part)\s*: (.*)$`)

// HostCPU names this machine's kind of CPU, for figures that depend on it.
func HostCPU() (string, error) {
	info, err := os.ReadFile("/proc/cpuinfo")
	words := []string{runtime.GOARCH}
	for _, match := range modelLine.FindAllStringSubmatch(string(info), -1) {
		if !slices.Contains(words, match[1]) {
			words = append(words, match[1])
		}
	}
	return strings.Join(words, " "), err
}
