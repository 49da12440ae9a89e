package measure

import "testing"

func TestCutBuildError(t *testing.T) {
	const quoted = "a.cpp:1:2: warning: unused [-Wno-error=unused]\n   1 | print(\"an error: none\");\n"
	for _, want := range []string{
		"a.cpp:3:4: error: 'x' was not declared",
		"a.cpp:3:4: fatal error: b.h: No such file or directory",
		"ld.lld: error: undefined symbol: f",
		"a.cpp:(.text+0x1): undefined reference to `f'",
		"CMake Error at CMakeLists.txt:1 (project):",
	} {
		log := quoted + want + "\ncollect2: error: ld returned 1 exit status"
		if before, line, after := CutBuildError(log); line != want || before+line+after != log {
			t.Errorf("got %q, want %q", line, want)
		}
	}
	if before, line, _ := CutBuildError(quoted); line != "" || before != quoted {
		t.Errorf("a warning is taken for the error %q", line)
	}
}
