package main

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

// unprivileged is a command that file permissions bind, even if root runs it.
func (u *user) unprivileged(args ...string) *exec.Cmd {
	cmd := u.command(args...)
	if os.Geteuid() == 0 {
		cmd.Path, cmd.Args = "/usr/bin/setpriv", append([]string{"setpriv", "--bounding-set=-all", "--inh-caps=-all"}, cmd.Args...)
	}
	return cmd
}

func TestTheHistoryOfAFolderThatCannotBeWritten(t *testing.T) {
	u := newUser(t)
	repo := u.useRepo("")
	repo.Git("branch", "--move", "main")
	u.expect(0, "run", "--from=base", "--to=base", "--explain=none")
	llvmtest.Run(t, "", "chmod", "-R", "a-w", u.data())
	allowWrites := func() { llvmtest.Run(t, "", "chmod", "-R", "u+w", u.data()) }
	defer allowWrites()
	for command, want := range map[string]string{"history": "Spend 1", "corpus list": "starter"} {
		printed, _ := u.unprivileged(strings.Fields(command)...).CombinedOutput()
		contains(t, string(printed), want)
	}

	u.spawn("server", u.unprivileged("serve", "--address=127.0.0.1:0"))
	llvmtest.Await(t, "the server's address", func() bool { return strings.HasSuffix(u.read("server.out"), "\n") })
	served := func() string {
		response, err := http.Get(regexp.MustCompile(`http://\S+`).FindString(u.read("server.out")) + "api/history")
		llvmtest.Must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		llvmtest.Must(t, err)
		return string(body)
	}
	contains(t, served(), "Spend 1")

	// The server neither holds up the owner's run, nor misses it.
	allowWrites()
	repo.Commit("later", "1")
	u.expect(0, "run", "--from=base", "--to=later", "--explain=none")
	contains(t, served(), repo.Git("rev-parse", "later"))
}

func TestSavingAReportInTheCheckoutLeavesTheWorktreeAsItWas(t *testing.T) {
	u := newUser(t)
	repo := u.useRepo("")
	repo.Edit("2")
	u.expect(0, "run", "--from=worktree", "--to=worktree", "--explain=none")
	llvmtest.Write(t, repo.Dir, "comment.md", "### ⚪ Unchanged: an earlier comment")
	saved, err := os.Create(filepath.Join(repo.Dir, "figures.csv"))
	llvmtest.Must(t, err)
	defer saved.Close()
	var stderr strings.Builder
	cmd := u.command("compare", "worktree", "worktree", "--explain=none", "--format=csv")
	cmd.Stdout, cmd.Stderr = saved, &stderr
	if err := cmd.Run(); err != nil {
		t.Errorf("%v: %s", err, &stderr)
	}
}
