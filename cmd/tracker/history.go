package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/bench/history"
	"tracker/measure"
	"tracker/reports"
	"tracker/reports/web"
	"tracker/store"
)

// archiveFlags are the settings by which stored commits are found and judged.
var archiveFlags = append(slices.Clone(config.LimitFlags), "data")

func newHistoryCommand() *cobra.Command {
	var interesting bool
	cmd := &cobra.Command{
		Use:   "history [BRANCH]",
		Short: "List a branch's measured commits, with change points and drift",
		Long: `List a branch's measured commits, with change points and drift.

Every run on a commit adds to the history. This reads only the data folder,
so BRANCH is a branch, tag or hash as the last run saw it; the default is main
or master. It shows every pipeline and corpus unless a flag names some.`,
		Example: `  tracker history main --interesting
  tracker history --html site`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Here --html is a folder, and not the file that the settings would check.
			site := cmd.Flag("html")
			site.Changed = false
			return inArchive(cmd, func(s *config.Settings, archive *web.Archive) error {
				query, err := historyQuery(s, cmp.Or(args...))
				if err := cmp.Or(err, reports.Format(s.Format).CheckTextOrJSON()); err != nil {
					return err
				}
				found, err := archive.Trend(query)
				if err != nil {
					return err
				}
				if dir := site.Value.String(); dir != "" {
					if err := archive.WriteSite(cmd.Context(), dir, query); err != nil {
						return err
					}
					defer cmd.PrintErrln("Wrote the site to", reports.Plain(dir)+"; it starts at index.html")
				}
				return reports.Format(s.Format).WriteHistory(cmd.OutOrStdout(), found, interesting)
			})
		},
	}
	cmd.Flags().BoolVar(&interesting, "interesting", false, "list only change points, ends of drifts, breaks and failures")
	cmd.Flags().String("html", "", "also write the history as a static site, to `DIR`")
	shareFlags(cmd, slices.Concat([]string{"pipeline", "passes", "corpus", "stat", "format"}, archiveFlags)...)
	for name, usage := range map[string]string{
		"pipeline": "show only the pipeline of this `NAME`; repeatable", "passes": "show only this `PIPELINE` of opt; repeatable",
		"corpus": "show only what was measured on the corpus of this `NAME`", "format": config.FormatUsage,
		"stat": "the `NAME` of what to show: any of tracker run's but the sampled ones",
	} {
		cmd.Flag(name).Usage = usage
	}
	cmd.Flag("corpus").DefValue = ""
	acceptBuildFlags(cmd)
	return cmd
}

// acceptBuildFlags lets a script give every command the same flags, although the history needs none of these.
func acceptBuildFlags(cmd *cobra.Command) {
	names := append([]string{"repo", "incremental"}, config.BuildFlags...)
	shareFlags(cmd, names...)
	for _, name := range names {
		cmd.Flag(name).Hidden = true
	}
}

// inArchive does a command's work on a data folder that it only reads, once its format is current.
func inArchive(cmd *cobra.Command, work func(*config.Settings, *web.Archive) error) error {
	s, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	data, err := store.OpenReadOnly(s.Data)
	if err != nil {
		return err
	}
	defer data.Close()
	return work(s, &web.Archive{Data: data, Limits: s.Overrides})
}

// historyQuery narrows by flags alone, since tracker.toml says what to measure next and not what was.
func historyQuery(s *config.Settings, branch string) (query history.Query, err error) {
	query.Branch = branch
	if s.Given("pipeline") || s.Given("passes") {
		query.Pipelines = slices.Concat(s.Pipelines, s.Passes)
	}
	if s.Given("corpus") {
		query.Corpus = s.Corpus
	}
	if query.Metric, err = measure.MetricNamed(s.Stat); err == nil && query.Metric.Of == nil {
		err = fmt.Errorf("%s is sampled for one pair of commits at a time, so it has no history; give --stat %s, or use tracker compare", s.Stat, measure.Metrics[0].Name)
	}
	return query, err
}
