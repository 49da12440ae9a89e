// Generate remakes the starter corpus's bitcode from its sources. It is run
// by go generate, in the starter package's folder.
package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
)

const (
	sourceDir  = "_sources" // The underscore hides the C files from the Go tool.
	bitcodeDir = "bitcode"
	// digestFile lets a test tell, without clang 14, that the bitcode is up to date.
	digestFile = "generate/sources.sha256"
)

var commonFlags = []string{
	"--target=x86_64-unknown-linux-gnu",
	// What opt receives in a release build. -O0 would mark every function
	// noinline and leave out the type-based alias information.
	"-O3", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c",
	// Not -ffreestanding, which would hide memcpy and the like from the optimizer.
	"-nostdlibinc", "-Iinclude",
	// Distributions differ in these defaults.
	"-fPIE", "-fno-stack-protector", "-fdiscard-value-names", "-fno-ident",
	"-Wall", "-Wextra", "-Werror",
}

var standardByExtension = map[string]string{".c": "-std=c11", ".cpp": "-std=c++17"}

func main() {
	sum, err := digest(sourceDir)
	if err == nil {
		err = generate("clang-14", sourceDir, bitcodeDir)
	}
	if err == nil {
		err = os.WriteFile(digestFile, sum, 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

// digest hashes the sources and flags of the bitcode.
func digest(sources string) ([]byte, error) {
	hash, files := sha256.New(), os.DirFS(sources)
	fmt.Fprintln(hash, commonFlags, standardByExtension)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		fmt.Fprintf(hash, "%q %q\n", name, content)
		return err
	})
	return fmt.Appendf(nil, "%x\n", hash.Sum(nil)), err
}

// generate replaces output with the bitcode of sources. It compiles everything
// first, so that a compile error leaves output as it was.
func generate(clang, sources, output string) error {
	names, err := fs.Glob(os.DirFS(sources), "*/*")
	if err != nil {
		return err
	}
	bitcode := map[string][]byte{}
	for _, name := range names {
		standard, isSource := standardByExtension[path.Ext(name)]
		if !isSource {
			continue
		}
		if bitcode[name], err = compile(clang, sources, name, standard); err != nil {
			return err
		}
	}
	if len(bitcode) == 0 {
		return fmt.Errorf("no sources in %s; run go generate ./corpus/starter", sources)
	}
	if err := os.RemoveAll(output); err != nil {
		return err
	}
	for name, content := range bitcode {
		file := filepath.Join(output, name+".bc")
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// compile runs clang inside sources because bitcode records the name as given.
func compile(clang, sources, name, standard string) ([]byte, error) {
	if _, err := exec.LookPath(clang); err != nil {
		return nil, fmt.Errorf("%w; install the %s package", err, clang)
	}
	var diagnostics bytes.Buffer
	cmd := exec.Command(clang, slices.Concat(commonFlags, []string{standard, name, "-o", "-"})...)
	cmd.Dir = sources
	cmd.Stderr = &diagnostics
	bitcode, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("compile %s: %w\n%s", name, err, &diagnostics)
	}
	return bitcode, nil
}
