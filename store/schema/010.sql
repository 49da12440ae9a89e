-- Views for users' queries. Their names and columns are documented, so a later migration must keep them.

-- DISTINCT makes SQLite parse each listing once for a query, and not once for each commit.
CREATE VIEW listed_inputs AS
    SELECT DISTINCT listings.hash AS listing, inputs.id AS input,
        json_extract(listed.value, '$.Benchmark') AS benchmark, json_extract(listed.value, '$.Name') AS file
    FROM listings CROSS JOIN json_each(listings.content, '$.Inputs') listed
    CROSS JOIN inputs ON inputs.hash = json_extract(listed.value, '$.Hash');

CREATE VIEW named_points AS
    SELECT commits.hash AS commit_hash, nullif(parent, '') AS parent_hash, nullif(tag, '') AS tag,
        datetime(date_s, 'unixepoch') AS date, subject, pipeline,
        (SELECT corpus FROM listings WHERE listings.hash = listing) AS corpus, configuration AS series,
        commit_id, listing, setup, failed
    FROM points JOIN commits ON commits.id = commit_id JOIN configurations ON configurations.id = configuration;

CREATE VIEW file_counts AS
    SELECT commit_hash, parent_hash, tag, date, subject, pipeline, corpus, series, benchmark, file,
        status, instructions, peak_memory, allocations, output_size
    FROM named_points JOIN listed_inputs USING (listing) JOIN counts USING (setup, input)
    JOIN summaries ON summaries.id = summary;

-- A total that lacks a file would look like a fall, so it is null.
CREATE VIEW benchmark_counts AS
    SELECT commit_hash, parent_hash, tag, date, subject, pipeline, corpus, series, benchmark,
        count(*) AS files, sum(status != 'ok') AS failed_files,
        CASE count(*) WHEN count(instructions) THEN sum(instructions) END AS instructions,
        CASE count(*) WHEN count(peak_memory) THEN max(peak_memory) END AS peak_memory,
        CASE count(*) WHEN count(allocations) THEN sum(allocations) END AS allocations
    FROM file_counts GROUP BY commit_hash, parent_hash, tag, date, subject, pipeline, corpus, series, benchmark;

CREATE VIEW pass_costs AS
    SELECT commit_hash, parent_hash, tag, date, subject, pipeline, corpus, series, passes.name AS pass,
        CASE failed WHEN '' THEN instructions END AS instructions
    FROM named_points JOIN passes ON passes.configuration = series
    JOIN pass_sums ON pass_sums.pass = passes.id AND pass_sums.commit_id = named_points.commit_id;

CREATE VIEW file_statistics AS
    SELECT commit_hash, parent_hash, tag, date, subject, pipeline, corpus, series, benchmark, file,
        names.name AS statistic, counter.value AS value
    FROM named_points JOIN listed_inputs USING (listing) JOIN counts USING (setup, input)
    JOIN whole_statistic_sets sets ON sets.id = statistic_set
    CROSS JOIN json_each(sets.counters) counter CROSS JOIN statistic_names names ON names.id = counter.key;
