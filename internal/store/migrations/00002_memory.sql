-- +goose Up
-- What a repository's later steps can learn from. These outlive the runs that they came from.
CREATE TABLE outcomes (
    repository TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    step_key   INTEGER NOT NULL,
    ended_at   BIGINT NOT NULL,
    detail     TEXT NOT NULL,
    PRIMARY KEY (run_id, step_key)
);
CREATE INDEX outcomes_by_repository ON outcomes (repository, ended_at);

CREATE TABLE memories (
    repository TEXT NOT NULL,
    id         TEXT NOT NULL,
    added_at   BIGINT NOT NULL,
    detail     TEXT NOT NULL,
    PRIMARY KEY (repository, id)
);
