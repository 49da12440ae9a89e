package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tracker/internal/git"
	"tracker/pipeline/driver"
	"tracker/store"
	"tracker/store/cache"
)

const (
	condaPrefix  = "conda:"
	condaChannel = "conda-forge"
)

var condaVersion = regexp.MustCompile(`^\d{1,3}(\.\w+){0,3}$`)

func checkCondaVersion(version string) error {
	if !condaVersion.MatchString(version) {
		return fmt.Errorf("%q is not a version of LLVM; write it as in conda:12.0.1", version)
	}
	return nil
}

// condaPackage returns the smallest package that has a tool, and the tool's name in it.
func condaPackage(tool Tool, version string) (name, program string) {
	majorText, _, _ := strings.Cut(version, ".")
	major, _ := strconv.Atoi(majorText)
	packages := tool.Driver().CondaPackages
	found := packages[slices.IndexFunc(packages, func(p driver.CondaPackage) bool { return major >= p.Since })]
	if found.Versioned {
		return found.Name + "-" + majorText, found.Name + "-" + majorText
	}
	return found.Name, string(tool)
}

func findCondaClient(name string) (string, error) {
	for _, client := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(client); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s needs micromamba, mamba or conda, and none is on the PATH; "+
		"install one, or name an installed release such as llvm-19", name)
}

// addFromConda installs a tool by itself, so that its libraries do not depend
// on which other tools are wanted. Only the imported copy is kept.
func (l lookup) addFromConda(ctx context.Context, source Source, c component) error {
	record := store.Build{Recipe: condaChannel, Source: source.conda}
	always := func(store.Build) bool { return true }
	if missing, err := l.addProducts(record, []component{c}, always); len(missing) == 0 {
		return err
	}
	if !l.mayBuild {
		return errNotStored
	}
	client, err := findCondaClient(source.Name)
	if err != nil {
		return err
	}
	log := l.Data.Path(logName(record, c.String()))
	defer l.Building(fmt.Sprintf("%s of %s", c, source.Name), log)()

	// The client writes the prefix into some libraries, so the prefix must not vary.
	folder := l.Data.Path(cache.CondaDir, source.conda+"-"+c.String())
	unlock, err := cache.LockFolder(ctx, folder)
	if err != nil {
		return err
	}
	defer unlock()
	if missing, err := l.addProducts(record, []component{c}, always); len(missing) == 0 {
		return err
	}
	prefix := filepath.Join(folder, "prefix")
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	defer os.RemoveAll(prefix)

	name, program := condaPackage(c.tool, source.conda)
	spec := name + "=" + source.conda
	if err := l.startLog(log); err != nil {
		return err
	}
	create := []string{client, "create", "--yes", "--prefix", prefix,
		"--override-channels", "--channel", condaChannel, spec}
	status, err := l.runLogged(ctx, &exec.Cmd{Args: create, Dir: folder, Env: git.CleanEnvironment()}, log)
	if err != nil {
		return err
	}
	file := filepath.Join(prefix, "bin", program)
	if status != 0 || !isFile(file) {
		return fmt.Errorf("cannot install %s from %s's %s; check the network, "+
			"and the versions that `%s search -c %[2]s %[5]s` lists. The log, %s, ends:\n%s",
			c, condaChannel, spec, filepath.Base(client), name, log, LogTail(log, 8))
	}
	return l.saveProduct(ctx, record, c, file)
}
