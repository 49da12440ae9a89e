package measure

import "strings"

// The message for a timeout or a stop for memory has the form "limit; advice". With a stop site,
// its first line is the limit and the site, the details follow, and its last line is the advice.
const (
	beforeAdvice = "; "
	beforeSite   = ", last seen in "
)

// WithStopSite adds to a limit's message where the tool was when it was stopped.
func WithStopSite(message, site string, details []string) string {
	limit, advice, _ := strings.Cut(message, beforeAdvice)
	lines := append([]string{limit + beforeSite + site}, details...)
	return strings.Join(append(lines, advice), "\n")
}

// StopLine returns the line of a failure's message that names a limit and a stop site, if it has one.
func StopLine(message string) (line string, ok bool) {
	line, _, more := strings.Cut(message, "\n")
	return line, more && strings.Contains(line, beforeSite)
}

// WithoutStopSite undoes WithStopSite, since the site differs from run to run. It keeps any other message.
func WithoutStopSite(message string) string {
	line, ok := StopLine(message)
	if !ok {
		return message
	}
	limit, _, _ := strings.Cut(line, beforeSite)
	return limit + beforeAdvice + message[strings.LastIndexByte(message, '\n')+1:]
}
