package measure

import "regexp"

// An indented line is source code that a diagnostic quotes.
var buildError = regexp.MustCompile(`(?m)^(\S.* )?(error:|undefined reference|CMake Error).*$`)

// CutBuildError cuts a build's log around the first line that reports an error. The line is empty if there is none.
func CutBuildError(log string) (before, line, after string) {
	at := buildError.FindStringIndex(log)
	if at == nil {
		return log, "", ""
	}
	return log[:at[0]], log[at[0]:at[1]], log[at[1]:]
}
