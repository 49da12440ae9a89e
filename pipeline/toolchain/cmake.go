package toolchain

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// newerCMake says where to get a CMake that is newer than the distribution's.
const newerCMake = "take one from your distribution's backports, from conda-forge (micromamba create -p DIR -c conda-forge cmake), " +
	"from PyPI (pipx install cmake) or from cmake.org/download, and put it first on the PATH"

var (
	cmakeMinimum = regexp.MustCompile(`(?im)^\s*cmake_minimum_required\s*\(\s*VERSION\s+"?(\d+(?:\.\d+)*)`)
	cmakeBanner  = regexp.MustCompile(`version (\d+(?:\.\d+)*)`)
)

// CMakeVersion returns that of the cmake on the PATH, or "".
func CMakeVersion(ctx context.Context) string {
	if match := cmakeBanner.FindStringSubmatch(versionsOf(ctx, "cmake")[0]); match != nil {
		return match[1]
	}
	return ""
}

// checkCMake fails if a revision of llvm-project asks for a newer CMake. That is no fault of the revision's.
func (p *Provider) checkCMake(ctx context.Context, source Source) error {
	file, err := p.Tracked(ctx, source, "llvm/CMakeLists.txt")
	if err != nil {
		return nil // CMake says what is wrong
	}
	lists, err := p.Content(ctx, file)
	if err != nil {
		return err
	}
	needed, installed := cmakeMinimum.FindSubmatch(lists), CMakeVersion(ctx)
	if needed == nil || installed == "" {
		return nil
	}
	if slices.Compare(versionNumbers(installed), versionNumbers(string(needed[1]))) >= 0 {
		return nil
	}
	return fmt.Errorf("%s needs CMake %s, and the one on the PATH is %s; %s", source.Name, needed[1], installed, newerCMake)
}

func versionNumbers(version string) []int {
	parts := strings.Split(version, ".")
	return []int{number(parts, 0), number(parts, 1), number(parts, 2)}
}
