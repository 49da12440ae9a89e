package gate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/bench"
	"tracker/internal/git"
	"tracker/measure"
	"tracker/pipeline"
)

// Only a run shows which headers a loose file includes. If the change edits any
// of them, the run is repeated on a view of the checkout that has the baseline's.

// run measures the two sides, on the baseline's headers unless a flag names the corpus.
func (p *Plan) run(ctx context.Context, b *bench.Bench, request bench.Request) (*measure.Results, error) {
	results, err := b.Run(ctx, request)
	if err != nil || p.changes == nil || request.Corpus.Tree != "" {
		return results, err
	}
	edited, err := p.editedHeaders(results)
	if len(edited) == 0 || err != nil {
		return results, err
	}
	named := edited[0].Path
	if len(edited) > 1 {
		named += fmt.Sprintf(" and %d more", len(edited)-1)
	}
	edit := compare.SettingEdit{
		Key: "what the corpus " + p.settings.Corpus + " includes (" + named + ")", Use: compare.ChangeUsed,
	}
	p.proposed = nil
	// The baseline's commit of a submodule may not be here.
	if p.settings.Given("corpus") || slices.ContainsFunc(edited, func(c git.Change) bool { return c.Submodule }) {
		p.edits = append(p.edits, edit)
		return results, nil
	}
	edit.Use = compare.BaselineUsed
	p.edits = append(p.edits, edit)
	view, err := os.MkdirTemp(p.scratch, "baseline")
	if err != nil {
		return nil, err
	}
	for _, file := range request.Corpus.Files {
		p.sourceDirs = append(p.sourceDirs, file.IncludeDir)
	}
	p.sourceDirs = slices.Compact(p.sourceDirs)
	if err := p.fillView(ctx, view, ""); err != nil {
		return nil, err
	}
	return b.Run(ctx, moved(request, p.revisions.Top, view))
}

// editedHeaders returns the changes to files that a tool opened or looked for.
func (p *Plan) editedHeaders(results *measure.Results) ([]git.Change, error) {
	read := map[string]bool{}
	for _, side := range results.Sides {
		for _, set := range side.Sets {
			if set.Pipeline.KnownTool && !set.Pipeline.CompilesSources {
				continue
			}
			files, err := p.toolchains.Data.ExternalFiles(set.Key.WithoutFiles())
			if err != nil {
				return nil, err
			}
			for _, file := range files {
				read[filepath.Clean(file.Path)] = true
				if real, err := filepath.EvalSymlinks(file.Path); err == nil {
					read[real] = true
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(p.changes), func(c git.Change) bool {
		changed := filepath.Join(p.revisions.Top, c.Path)
		if read[changed] {
			return false
		}
		for path := range read {
			// Clang gives up at a missing folder, and never asks for the file in it.
			if strings.HasPrefix(path, changed+"/") || strings.HasPrefix(changed, path+"/") && !exists(path) {
				return false
			}
		}
		return true
	}), nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// fillView shows a folder of the checkout as the baseline has it: a copy of what changed, and a link to the rest.
// folder is empty or ends with a slash.
func (p *Plan) fillView(ctx context.Context, view, folder string) error {
	if err := os.MkdirAll(filepath.Join(view, folder), 0o777); err != nil {
		return err
	}
	c := trackedCorpus{toolchains: p.toolchains, top: p.revisions.Top}
	done := map[string]bool{}
	for _, change := range p.changes {
		rest, inside := strings.CutPrefix(change.Path, folder)
		name, _, deeper := strings.Cut(rest, "/")
		if !inside || done[name] || change.Submodule && !deeper {
			continue
		}
		done[name] = true
		entry, found, err := c.tracked(ctx, p.from, filepath.Join(c.top, folder, name))
		switch {
		case err != nil:
		case deeper && (!found || entry.IsDir):
			err = p.fillView(ctx, view, folder+name+"/")
		case found:
			err = p.toolchains.Extract(ctx, entry, filepath.Join(view, folder, name))
		}
		if err != nil {
			return err
		}
	}
	entries, _ := os.ReadDir(filepath.Join(c.top, folder)) // the change may have deleted it
	for _, entry := range entries {
		if done[entry.Name()] {
			continue
		}
		err := linkInView(filepath.Join(c.top, folder), filepath.Join(view, folder), entry, p.sourceDirs)
		if err != nil {
			return err
		}
	}
	return nil
}

// linkInView links an unchanged entry. The folders of sources are real ones, so that ".." stays in the view.
func linkInView(from, to string, entry os.DirEntry, sourceDirs []string) error {
	from, to = filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
	if target, err := os.Readlink(from); err == nil && filepath.IsLocal(target) {
		return os.Symlink(target, to)
	}
	within := func(dir string) bool { return strings.HasPrefix(dir+"/", from+"/") }
	if !entry.IsDir() || !slices.ContainsFunc(sourceDirs, within) {
		return os.Symlink(from, to)
	}
	if err := os.Mkdir(to, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		if err == nil {
			err = linkInView(from, to, entry, sourceDirs)
		}
	}
	return err
}

// moved returns a request that reads beneath view what it would have read beneath top.
func moved(request bench.Request, top, view string) bench.Request {
	move := func(word string) string {
		before, rest, found := strings.Cut(word+"/", top+"/")
		if !found || strings.Contains(before, "/") || strings.HasPrefix(filepath.Clean(rest)+"/", "../") {
			return word
		}
		return strings.TrimSuffix(before+view+"/"+rest, "/")
	}
	c := *request.Corpus
	c.Files = slices.Clone(c.Files)
	for i, file := range c.Files {
		c.Files[i].IncludeDir, c.Files[i].AssemblerDir = move(file.IncludeDir), move(file.AssemblerDir)
	}
	request.Corpus, request.Pipelines = &c, slices.Clone(request.Pipelines)
	for i, p := range request.Pipelines {
		request.Pipelines[i].Args = pipeline.EditWords(p.Args, move)
	}
	bare := pipeline.Pipeline{Tool: request.Pipelines[0].Tool}
	for _, args := range []*[]string{&request.Args, &request.FromArgs, &request.ToArgs} {
		*args = pipeline.EditWords(bare.With(*args).Args, move)
	}
	return request
}
