package measure

import (
	"regexp"
	"strings"
)

var analysisFrame = regexp.MustCompile(`^llvm::detail::AnalysisPassModel<[^,]+, (?:\w+::)*(\w+),.*::run$`)

// Analysis returns the class of the analysis that the function runs for the new pass manager, or "".
func (s Symbol) Analysis() string {
	if match := analysisFrame.FindStringSubmatch(strings.ReplaceAll(s.Name, "(anonymous namespace)::", "")); match != nil {
		return match[1]
	}
	return ""
}
