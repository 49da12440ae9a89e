package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"tracker/store"
)

// A BuildFailure is the error for code that does not build.
type BuildFailure struct {
	Name string
	Log  string

	transient bool // it says nothing about the code, so it is not recorded
}

func (f *BuildFailure) Error() string {
	return fmt.Sprintf("the build of %s failed; mend the code or --build, or add --retry-failed if the fault was this machine's. Its log, %s, ends:\n%s",
		f.Name, f.Log, LogTail(f.Log, 8))
}

// LogTail returns the last lines of a log, or "" if it is gone.
func LogTail(path string, lines int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := Tail(file, 4<<10)
	all := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// Tail returns up to limit bytes from the end of a file.
func Tail(file *os.File, limit int64) (string, error) {
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	tail := make([]byte, min(limit, info.Size()))
	n, err := file.ReadAt(tail, info.Size()-int64(len(tail)))
	return string(tail[:n]), err
}

var compilerName = regexp.MustCompile(`[\w./+-]*\b(?:clang\+\+|g\+\+|clang|gcc)(?:-\d+)?`)

// buildKey names a build folder: the command, and the compilers it may call.
func (p *Provider) buildKey(ctx context.Context) string {
	if p.hostKey != "" {
		return p.hostKey
	}
	parts := []string{p.Build}
	for _, name := range []string{"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"} {
		parts = append(parts, os.Getenv(name))
	}
	compilers := append([]string{"cc", "c++", "gcc", "g++", os.Getenv("CC"), os.Getenv("CXX")}, compilerName.FindAllString(p.Build, -1)...)
	for _, compiler := range compilers {
		if words := strings.Fields(compiler); len(words) > 0 {
			// Ask, since the file may be ccache. An absent compiler has an empty version.
			cmd := exec.CommandContext(ctx, words[0], append(words[1:], "--version")...)
			cmd.Env = append(os.Environ(), "LC_ALL=C")
			version, _ := output(cmd)
			parts = append(parts, version)
		}
	}
	p.hostKey = store.Key(parts...)[:16]
	return p.hostKey
}

// recipe names all that decides what a commit is built into.
func (p *Provider) recipe(ctx context.Context) string {
	return store.Key(p.buildKey(ctx), filepath.Clean(p.Bin))[:16]
}

// MachineFault matches complaints that say nothing about the code at hand.
var MachineFault = regexp.MustCompile(`No space left on device|Disk quota exceeded|Cannot allocate memory|out of memory|Killed signal|unable to execute command: Killed`)

func (p *Provider) build(ctx context.Context, source Source) (*Toolchain, error) {
	record := store.Build{Recipe: p.recipe(ctx), Source: source.id(), Subject: source.Subject}
	record.Log = filepath.Join("logs", record.Recipe, record.Source+".log")
	log := p.Data.Path(record.Log)
	defer p.Building(source.Name, log)()

	folder, err := lockBuildFolder(ctx, p.Data.Path("builds", p.buildKey(ctx)))
	if err != nil {
		return nil, err
	}
	defer folder.unlock()
	// The run that held the lock may have built the same commit.
	if built, err := p.reusable(ctx, source); built != nil || err != nil {
		return built, err
	}
	if err := p.runBuild(ctx, folder, source, log); err != nil {
		if failure, ok := errors.AsType[*BuildFailure](err); ok && !failure.transient {
			return nil, cmp.Or(p.Data.SaveBuild(record), err)
		}
		return nil, err
	}
	opt, err := findOpt(filepath.Join(folder.checkout(), p.Bin))
	if err != nil {
		return nil, fmt.Errorf("the build of %s left no opt in %s; set --bin to the folder, within %s, where --build puts it", source.Name, p.Bin, folder.checkout())
	}
	built, err := importOpt(ctx, p.Data, opt)
	if err != nil {
		return nil, err
	}
	record.Toolchain = &built.Fingerprint
	return built, p.Data.SaveBuild(record)
}

func (p *Provider) runBuild(ctx context.Context, folder *buildFolder, source Source, logPath string) error {
	if err := os.MkdirAll(filepath.Dir(logPath), 0o777); err != nil {
		return err
	}
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	if err := folder.begin(); err != nil {
		return err
	}
	if err := folder.checkOut(ctx, repository{p.Repo}, p.Data.Path(uncommittedObjects), source); err != nil {
		return fmt.Errorf("cannot check out %s: %w; if %s is a partial clone, check that commit out there once to fetch its files", source.Name, err, p.Repo)
	}
	status, err := runWatched(ctx, p.Build, folder.checkout(), log)
	if err != nil {
		return err
	}
	if status == 0 {
		return folder.finish()
	}
	// From 126 up, the shell could not start the command or a signal ended it.
	failure := &BuildFailure{Name: source.Name, Log: logPath}
	failure.transient = status >= 126 || MachineFault.MatchString(LogTail(logPath, 50))
	if !failure.transient {
		if err := folder.finish(); err != nil {
			return err
		}
	}
	return failure
}
