package measure

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	// A pass of the new pass manager has a run method, which may be inlined into its PassModel's.
	passFrame = regexp.MustCompile(`^(?:llvm::detail::PassModel<[^,]+, (?:\w+::)*(\w+)[<,].*::run|` +
		`(?:\w+::)*(\w*(?:Pass|PassManager|Adaptor))(?:<.*>)?::run|` +
		`(?:\w+::)*(\w+)::runOn(?:Module|SCC|Function|MachineFunction|Loop|Region))$`)
	passContainer = regexp.MustCompile(`^[\w-]+(<.*>)?\(|Pass ?Manager|Adaptor$|RepeatedPass$|InlinerWrapperPass$|` +
		`^MachineFunctionPass$`)
)

// IsPassContainer reports whether a printed or class name is that of a pass that only runs others.
func IsPassContainer(name string) bool { return passContainer.MatchString(name) }

// Pass reports whether the function runs a pass, and returns the pass's class unless it only runs others.
func (s Symbol) Pass() (class string, runsOne bool) {
	match := passFrame.FindStringSubmatch(strings.ReplaceAll(s.Name, "(anonymous namespace)::", ""))
	if match == nil || IsPassContainer(cmp.Or(match[1:]...)) {
		return "", match != nil
	}
	return cmp.Or(match[1:]...), true
}

// RunningPass returns the pass of a stack whose innermost function is first, or "". Below a container, the pass's
// own frames have no names, and an outer pass would mislead.
func RunningPass(stack []Symbol) string {
	for _, function := range stack {
		if class, runsOne := function.Pass(); runsOne {
			return class
		}
	}
	return ""
}
