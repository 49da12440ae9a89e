package toolchain

import (
	"context"
	"fmt"
	"regexp"
	"slices"
)

// newerCMake says where to get a CMake that is newer than the distribution's.
const newerCMake = "take one from your distribution's backports, " +
	"from conda-forge (micromamba create -p DIR -c conda-forge cmake), " +
	"from PyPI (pipx install cmake) or from cmake.org/download, and put it first on the PATH"

var (
	cmakeMinimum = regexp.MustCompile(`(?im)^\s*cmake_minimum_required\s*\(\s*VERSION\s+"?(\d+(?:\.\d+)*)`)
	cmakeBanner  = regexp.MustCompile(`version (\d+(?:\.\d+)*)`)
)

// CMakeVersion returns the version of the cmake on the PATH, or "".
func CMakeVersion(ctx context.Context) string {
	if match := cmakeBanner.FindStringSubmatch(versionsOf(ctx, "cmake")[0]); match != nil {
		return match[1]
	}
	return ""
}

// checkCMake fails if a revision of llvm-project needs a newer CMake, which is not a *BuildFailure.
func (p *Provider) checkCMake(ctx context.Context, source Source) error {
	file, err := p.Tracked(ctx, source, "llvm/CMakeLists.txt")
	if err != nil {
		return nil // CMake says what is wrong
	}
	lists, err := p.Content(ctx, file)
	if err != nil {
		return err
	}
	needed := cmakeMinimum.FindSubmatch(lists)
	installed := CMakeVersion(ctx)
	if needed == nil || installed == "" {
		return nil
	}
	if slices.Compare(versionNumbers(installed), versionNumbers(string(needed[1]))) >= 0 {
		return nil
	}
	return fmt.Errorf("%s needs CMake %s, and the one on the PATH is %s; %s",
		source.Name, needed[1], installed, newerCMake)
}

func versionNumbers(version string) []int {
	var major, minor, patch int
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch) // a missing part stays 0
	return []int{major, minor, patch}
}
