-- Whether a layout run moved the tool's code and static data too.
ALTER TABLE trials ADD COLUMN shifted INTEGER NOT NULL DEFAULT 0;

-- What a setup's layout runs show of each function: see measure.Sensitivity.
CREATE TABLE sensitivities (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    setup     INTEGER NOT NULL UNIQUE REFERENCES setups,
    scope     TEXT NOT NULL, -- equal for the setups that may borrow it
    functions BLOB NOT NULL
);
CREATE INDEX sensitivities_by_scope ON sensitivities (scope);

-- The effect of layout on a step of the history: see measure.LayoutEffects.
CREATE TABLE step_effects (
    listing     TEXT NOT NULL,
    from_setup  INTEGER NOT NULL REFERENCES setups,
    to_setup    INTEGER NOT NULL REFERENCES setups,
    sensitivity INTEGER NOT NULL, -- the id of the one that was used
    compared    TEXT NOT NULL,    -- hash of the inputs that succeeded on both
    effects     BLOB NOT NULL,
    PRIMARY KEY (listing, from_setup, to_setup)
) WITHOUT ROWID;
CREATE INDEX commits_by_parent ON commits (parent);
