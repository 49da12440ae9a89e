-- The history needs neither git, nor a corpus, nor a toolchain's files.

-- Measured commits, and the first parents that join them.
CREATE TABLE commits (
    id      INTEGER PRIMARY KEY,
    hash    TEXT NOT NULL UNIQUE,
    parent  TEXT NOT NULL, -- the first; empty if there is none
    date_s  INTEGER NOT NULL,
    author  TEXT NOT NULL,
    subject TEXT NOT NULL,
    tag     TEXT NOT NULL
);
CREATE INDEX commits_by_date ON commits (date_s);
CREATE INDEX commits_by_tag ON commits (tag) WHERE tag != '';

CREATE TABLE branches (
    name TEXT PRIMARY KEY,
    tip  TEXT NOT NULL REFERENCES commits (hash) -- its newest commit among those
) WITHOUT ROWID;

CREATE TABLE listings (
    hash       TEXT PRIMARY KEY, -- of the inputs' names and contents
    corpus     TEXT NOT NULL,
    benchmarks TEXT NOT NULL,    -- a JSON array
    content    TEXT NOT NULL     -- JSON: the inputs, and what is known of their corpus
);

-- All that must stay the same for two commits to be compared.
CREATE TABLE configurations (
    id         INTEGER PRIMARY KEY,
    pipeline   TEXT NOT NULL,
    counter    TEXT NOT NULL,
    invocation TEXT NOT NULL,
    recipe     TEXT NOT NULL,
    listing    TEXT NOT NULL REFERENCES listings,
    definition TEXT NOT NULL, -- JSON: the pipeline, and how it was asked for
    UNIQUE (pipeline, counter, invocation, recipe, listing)
);

-- A commit of which every input was measured.
CREATE TABLE points (
    configuration INTEGER NOT NULL REFERENCES configurations,
    commit_id     INTEGER NOT NULL REFERENCES commits,
    setup         INTEGER NOT NULL REFERENCES setups,
    failed        TEXT NOT NULL,              -- positions in the listing, separated by spaces
    traced        INTEGER NOT NULL DEFAULT 0, -- 1 with pass_sums; 2 if analyses have rows there
    toolchain     TEXT NOT NULL,              -- JSON
    PRIMARY KEY (configuration, commit_id)
) WITHOUT ROWID;
CREATE INDEX points_by_commit ON points (commit_id);

CREATE TABLE benchmark_sums (
    stat          TEXT NOT NULL,
    configuration INTEGER NOT NULL,
    commit_id     INTEGER NOT NULL,
    sums          BLOB NOT NULL, -- a varint for each benchmark: 0 if it has no sum, or else the sum plus 1
    PRIMARY KEY (stat, configuration, commit_id),
    FOREIGN KEY (configuration, commit_id) REFERENCES points
) WITHOUT ROWID;

CREATE TABLE passes (
    id            INTEGER PRIMARY KEY,
    configuration INTEGER NOT NULL REFERENCES configurations,
    name          TEXT NOT NULL,
    UNIQUE (configuration, name)
);

-- Self cost, over all the inputs of a point that did not fail.
CREATE TABLE pass_sums (
    pass         INTEGER NOT NULL REFERENCES passes,
    commit_id    INTEGER NOT NULL,
    instructions INTEGER NOT NULL,
    PRIMARY KEY (pass, commit_id)
) WITHOUT ROWID;

-- A commit that did not build for a pipeline, or whose tools refused it.
CREATE TABLE failed_commits (
    commit_id INTEGER NOT NULL REFERENCES commits,
    pipeline  TEXT NOT NULL,
    reason    TEXT NOT NULL,
    log       TEXT NOT NULL, -- its end
    PRIMARY KEY (commit_id, pipeline)
) WITHOUT ROWID;

-- Goes up whenever the tables above change, which tells a server to read them again.
CREATE TABLE history_edition (number INTEGER NOT NULL);
INSERT INTO history_edition VALUES (0);
