package pipeline

import (
	"regexp"
	"strconv"
	"strings"

	"tracker/pipeline/toolchain"
)

// Timers are in the same list, but their values are not integers.
var statisticLine = regexp.MustCompile(`(?m)^\t"([^"\n]+)": (\d+),?$`)

// Statistics returns the counters that -stats-json printed among other messages.
// A JSON parser would not do, because two source files may declare the same name.
func Statistics(stderr string) map[string]int64 {
	counters := map[string]int64{}
	for _, match := range statisticLine.FindAllStringSubmatch(stderr, -1) {
		if value, err := strconv.ParseInt(match[2], 10, 64); err == nil {
			counters[match[1]] += value
		}
	}
	return counters
}

var (
	stackFrame = regexp.MustCompile(`^( *#\d+ 0x|\d+ +\S+ +0x[0-9a-f]{8,}|\S*\[0x[0-9a-f]+\]( |$))`)
	crashNotes = regexp.MustCompile(`^(Stack dump without|\d+\.\tProgram arguments:)`)
)

// StderrSummary returns the end of a failed run's stderr, without the outer stack
// frames, which would crowd out the cause.
func StderrSummary(stderr string) string {
	const maxLines, maxFrames, maxWidth = 24, 10, 400
	var lines []string
	frames := 0
	for line := range strings.SplitSeq(toolchain.StripWorkDirPaths(stderr), "\n") {
		if stackFrame.MatchString(line) {
			frames++
			if frames > maxFrames {
				continue
			}
		}
		if line != "" && !crashNotes.MatchString(line) {
			lines = append(lines, strings.ToValidUTF8(line[:min(len(line), maxWidth)], "?"))
		}
	}
	return strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
}

var versionClash = regexp.MustCompile(`Producer: 'LLVM(\d+)[^']*' Reader: 'LLVM (\d+)`)

// TooNew reports whether opt failed on bitcode from a later release than its own.
func TooNew(complaint string) (producer, reader int, tooNew bool) {
	match := versionClash.FindStringSubmatch(complaint)
	if match == nil {
		return 0, 0, false
	}
	producer, _ = strconv.Atoi(match[1])
	reader, _ = strconv.Atoi(match[2])
	return producer, reader, producer > reader
}
