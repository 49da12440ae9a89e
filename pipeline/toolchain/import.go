package toolchain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"tracker/store"
)

// lookUp returns the recorded toolchain with this fingerprint, or nil.
func lookUp(data *store.Store, fingerprint string) (*Toolchain, error) {
	record, err := data.Toolchain(fingerprint)
	if record == nil {
		return nil, err
	}
	return &Toolchain{Toolchain: *record, data: data}, nil
}

// present reports whether the toolchain's files are still in the data folder.
func (t *Toolchain) present() bool {
	_, err := os.Stat(folderOf(t.data, t.Fingerprint))
	return err == nil
}

// importOpt copies opt and its libraries into the data folder, once.
func importOpt(ctx context.Context, data *store.Store, opt string) (*Toolchain, error) {
	parts, fingerprint, err := partsOf(ctx, data, opt)
	if err != nil {
		return nil, err
	}
	if known, err := lookUp(data, fingerprint); err != nil || known != nil && known.present() {
		return known, err
	}
	// The folder gets its name last, so that no one sees half of it.
	staging, err := data.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(staging)
	if err := assemble(data, staging, parts); err != nil {
		return nil, err
	}
	record, err := probe(ctx, data, staging)
	if err != nil {
		return nil, fmt.Errorf("%s does not work as LLVM's opt: %w; name an opt, or a build or install folder", opt, err)
	}
	record.Fingerprint = fingerprint
	folder := folderOf(data, fingerprint)
	if err := os.MkdirAll(filepath.Dir(folder), 0o777); err != nil {
		return nil, err
	}
	if err := os.Rename(staging, folder); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return &Toolchain{Toolchain: record, data: data}, data.SaveToolchain(record)
}

func assemble(data *store.Store, folder string, parts []part) error {
	for _, dir := range []string{filepath.Dir(optFile), libraryDir} {
		if err := os.Mkdir(filepath.Join(folder, dir), 0o777); err != nil {
			return err
		}
	}
	for _, p := range parts {
		place := data.LinkFile
		if p.name == loaderFile {
			// A counter tells programs apart by the file that is executed.
			place = store.CopyFile
		}
		if err := place(p.source, p.hash, filepath.Join(folder, p.name)); err != nil {
			return err
		}
	}
	return nil
}

const probeLimit = time.Minute

// Optimizing this fires counters in any build that has some. The version
// banner cannot tell: statistics can be forced on without assertions.
const statisticsProbe = `
@cell = global i32 0
define void @twice(i32 %value) {
  store i32 1, i32* @cell
  store i32 %value, i32* @cell
  ret void
}`

var versionLine = regexp.MustCompile(`\S.*LLVM version .*|LLVM version .*`)

// probe asks the opt in folder what it is.
func probe(ctx context.Context, data *store.Store, folder string) (store.Toolchain, error) {
	job, err := newJob(data, folder)
	if err != nil {
		return store.Toolchain{}, err
	}
	defer job.Close()
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()

	var banner, statistics bytes.Buffer
	if err := job.RunOpt(ctx, []string{"--version"}, nil, &banner, &banner); err != nil {
		return store.Toolchain{}, fmt.Errorf("%w: %s", err, Readable(banner.String()))
	}
	version := versionLine.FindString(banner.String())
	if version == "" {
		return store.Toolchain{}, errors.New("its --version names no LLVM version")
	}
	// An opt that crashes here is still worth measuring, so only an interruption counts.
	args := []string{"-passes=dse,instcombine", "-stats", "-stats-json", "-disable-output"}
	_ = job.RunOpt(ctx, args, strings.NewReader(statisticsProbe), io.Discard, &statistics)
	return store.Toolchain{Version: version, HasStatistics: strings.Contains(statistics.String(), "{\n\t\"")}, ctx.Err()
}
