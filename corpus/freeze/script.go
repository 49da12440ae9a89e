package freeze

import (
	"regexp"
	"strings"
)

var scriptToken = regexp.MustCompile(`(?s)/\*.*?\*/|"[^"]*"|[()]|[^\s(),;"]+`)

// scriptInputs returns the files and -l libraries that a linker script reads.
// The C library's libc.so is such a script.
func scriptInputs(script string) (inputs []string) {
	depth, previous := 0, ""
	for _, token := range scriptToken.FindAllString(script, -1) {
		switch {
		case strings.HasPrefix(token, "/*"):
			continue
		case token == "(":
			if depth > 0 || previous == "INPUT" || previous == "GROUP" {
				depth++
			}
		case token == ")":
			depth = max(0, depth-1)
		case depth > 0 && token != "AS_NEEDED", previous == "INCLUDE":
			inputs = append(inputs, strings.Trim(token, `"`))
		}
		previous = token
	}
	return inputs
}
