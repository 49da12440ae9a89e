package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/bench/scale"
	"tracker/corpus"
	"tracker/corpus/stress"
	"tracker/internal/git"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/reports"
	"tracker/store"
)

// A lister gives the names that suit a half-typed command. It creates nothing,
// and what it cannot read it leaves out, since a prompt is no place for errors.
type lister func(*cobra.Command) []string

func settingsSoFar(cmd *cobra.Command) *config.Settings {
	s, _ := config.Load(cmd.Flags())
	if s == nil {
		s = config.Defaults()
	}
	return s
}

// storedNames lists nothing where there is no data folder.
func storedNames(cmd *cobra.Command, list func(*config.Settings, *store.Store) []string) []string {
	s := settingsSoFar(cmd)
	data, err := store.OpenReadOnly(s.Data)
	if err != nil {
		return nil
	}
	defer data.Close()
	return list(s, data)
}

func toolchainNames(cmd *cobra.Command) []string {
	refs := refNames(cmd)
	if len(refs) > 0 {
		refs = append([]string{toolchain.Worktree, "HEAD"}, refs...)
	}
	return slices.Concat(toolchain.InstalledReleases(), snapshotNames(cmd), refs)
}

func refNames(cmd *cobra.Command) []string {
	refs, _ := git.Refs(cmd.Context(), settingsSoFar(cmd).Repo)
	return refs
}

func snapshotNames(cmd *cobra.Command) []string {
	return storedNames(cmd, func(_ *config.Settings, data *store.Store) (names []string) {
		snapshots, _ := (&toolchain.Provider{Data: data}).Snapshots()
		for _, snapshot := range snapshots {
			names = append(names, snapshot.Name)
		}
		return names
	})
}

func corpusNames(cmd *cobra.Command) []string {
	return append([]string{corpus.Starter, corpus.Stress}, frozenNames(cmd)...)
}

func frozenNames(cmd *cobra.Command) []string {
	return storedNames(cmd, func(_ *config.Settings, data *store.Store) []string {
		names, _ := corpus.FrozenNames(data)
		return names
	})
}

// corpusFileNames lists nothing for the default corpus, so that files on disk are offered.
func corpusFileNames(cmd *cobra.Command) []string {
	return storedNames(cmd, func(s *config.Settings, data *store.Store) (names []string) {
		if s.Corpus == corpus.Starter && !cmd.Flags().Changed("corpus") {
			return nil
		}
		c, err := corpus.Load(s.Corpus, data)
		if err != nil {
			return nil
		}
		for _, file := range c.Files {
			names = append(names, file.FullName())
		}
		return names
	})
}

func pipelineNames(cmd *cobra.Command) []string {
	return append(pipeline.Names(), slices.Sorted(maps.Keys(settingsSoFar(cmd).Defined))...)
}

func familyNames(*cobra.Command) []string {
	names := []string{scale.AllFamilies}
	for _, family := range stress.Families() {
		names = append(names, family.Name)
	}
	return names
}

func formatNames(cmd *cobra.Command) []string {
	if slices.Contains([]string{"count", "doctor", "history", "reduce", "scale"}, cmd.Name()) {
		return spelled(reports.Text, reports.JSON)
	}
	return spelled(reports.Text, reports.JSON, reports.Markdown, reports.CSV, reports.Benchfmt, reports.Lit)
}

func spelled[Name ~string](values ...Name) (names []string) {
	for _, value := range values {
		names = append(names, string(value))
	}
	return names
}
