package freeze

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/corpus"
	"tracker/internal/releases"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

// A workshop is a project's folder, and a data folder to freeze it into.
type workshop struct {
	*testing.T
	dir  string
	data *store.Store
}

func newWorkshop(t *testing.T, files map[string]string) *workshop {
	t.Parallel()
	data, err := store.Open(t.TempDir())
	llvmtest.Must(t, err)
	t.Cleanup(func() { data.Close() })
	w := &workshop{t, filepath.Join(t.TempDir(), "my projéct"), data}
	for name, content := range files {
		w.write(name, content)
	}
	return w
}

func (w *workshop) path(name string) string { return filepath.Join(w.dir, name) }

// write puts the project's folder in place of $DIR.
func (w *workshop) write(name, content string) {
	llvmtest.Write(w, w.dir, name, strings.ReplaceAll(content, "$DIR", w.dir))
}

// database lists commands that run in the folder build, each with its source as the last word.
func (w *workshop) database(commands ...string) {
	type entry struct {
		Directory string `json:"directory"`
		File      string `json:"file"`
		Command   string `json:"command"`
	}
	var entries []entry
	for _, command := range commands {
		entries = append(entries, entry{".", command[strings.LastIndex(command, " ")+1:], command})
	}
	content, err := json.Marshal(entries)
	llvmtest.Must(w, err)
	w.write("build/compile_commands.json", string(content))
}

func (w *workshop) request(path string) Request {
	return Request{Name: "mine", Path: w.path(path), FindClang: releases.FindClang, Opts: releases.Paths("opt"), Jobs: 2, Progress: func(string, int, int) {}}
}

func (w *workshop) add(request Request) (*corpus.Corpus, *Result) {
	w.Helper()
	result, err := Add(w.Context(), w.data, request)
	llvmtest.Must(w, err)
	c, err := corpus.Load(request.Name, w.data)
	llvmtest.Must(w, err)
	return c, result
}

func (w *workshop) expectNames(c *corpus.Corpus, want ...string) {
	w.Helper()
	var got []string
	for _, file := range c.Files {
		got = append(got, file.Benchmark+"/"+file.Name)
	}
	for _, link := range c.Links {
		got = append(got, link.Benchmark+"/"+link.Name)
	}
	if !slices.Equal(got, want) {
		w.Errorf("got %q, want %q", got, want)
	}
}

// expectLeftOut takes a name and a part of its reason for each omission.
func (w *workshop) expectLeftOut(result *Result, want map[string]string) {
	w.Helper()
	for _, omission := range result.LeftOut {
		if reason, ok := want[omission.Name]; !ok || !strings.Contains(omission.Reason, reason) {
			w.Errorf("left out %s: %s", omission.Name, omission.Reason)
		}
	}
	if len(result.LeftOut) != len(want) {
		w.Errorf("left out %q, want %q", result.LeftOut, want)
	}
}

// listing changes whenever anything in a folder is written.
func (w *workshop) listing(name string) (lines []string) {
	llvmtest.Must(w, filepath.Walk(w.path(name), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			lines = append(lines, fmt.Sprint(path, info.ModTime()))
		}
		return err
	}))
	return lines
}

// newest returns a tool of the newest release that has both clang and lld.
func newest(t testing.TB, tool string) string {
	return llvmtest.WithTools(t, "clang", "ld.lld").Tool(tool)
}

// A workDir uses a corpus as a pipeline does, with the newest tools.
type workDir struct {
	*workshop
	corpus *corpus.Corpus
	folder string
}

// newWorkDir deletes the project, so that only its frozen copy can serve.
func (w *workshop) newWorkDir(c *corpus.Corpus) *workDir {
	d := &workDir{w, c, w.TempDir()}
	llvmtest.Must(w, os.RemoveAll(w.dir))
	llvmtest.Must(w, os.Symlink(c.Tree, d.folder+"/corpus"))
	llvmtest.Must(w, os.Mkdir(d.folder+"/clang", 0o777))
	llvmtest.Must(w, os.Symlink(strings.TrimSpace(d.run(newest(w, "clang"), "-print-resource-dir")), d.folder+"/clang/resource"))
	return d
}

func (d *workDir) run(tool string, args ...string) string {
	d.Helper()
	cmd := exec.Command(tool, args...)
	cmd.Dir, cmd.Env = d.folder, []string{"PWD=/proc/self/cwd"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		d.Fatalf("%s %q: %v\n%s", tool, args, err, output)
	}
	return string(output)
}

func (d *workDir) compile(i int, flags ...string) string {
	d.Helper()
	return d.run(newest(d, "clang"), append(d.corpus.Files[i].Source.Args, flags...)...)
}

func (d *workDir) expectIR(i int, level string, wanted ...string) {
	d.Helper()
	text := d.compile(i, level, "-S", "-emit-llvm", "-o", "-")
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			d.Errorf("want %q in:\n%s", want, text)
		}
	}
}

// link returns the path of what a link makes.
func (d *workDir) link(link corpus.Link) string {
	d.Helper()
	for _, i := range link.Objects {
		d.compile(i, "-O1", "-flto=thin", "-c", "-o", corpus.ObjectName(i))
	}
	d.run(newest(d, "ld.lld"), append(link.Args, "--threads=1", "-o", link.Name)...)
	return filepath.Join(d.folder, link.Name)
}
