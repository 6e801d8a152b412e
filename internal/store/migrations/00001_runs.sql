-- This SQL is kept to what both SQLite and PostgreSQL accept. Columns hold what queries filter or
-- sort on; each `detail` holds the whole record as JSON. Times are Unix microseconds.

-- +goose Up
CREATE TABLE repositories (
    id   TEXT PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    -- One that a person has taken off the list stays here for its runs' sake.
    listed BOOLEAN NOT NULL DEFAULT TRUE
);

CREATE TABLE runs (
    id            TEXT PRIMARY KEY,
    repository_id TEXT NOT NULL REFERENCES repositories (id),
    clone         TEXT NOT NULL,
    checkout      TEXT NOT NULL,
    plan          TEXT NOT NULL,
    state         TEXT NOT NULL,
    revision      INTEGER NOT NULL,
    updated_at    BIGINT NOT NULL,
    detail        TEXT NOT NULL
);
CREATE INDEX runs_by_repository ON runs (repository_id, updated_at);
CREATE INDEX runs_by_checkout ON runs (checkout, updated_at);
CREATE INDEX runs_by_time ON runs (updated_at);

-- What has been asked of the queue. A job names its run before that run exists.
CREATE TABLE jobs (
    run_id        TEXT PRIMARY KEY,
    repository_id TEXT NOT NULL REFERENCES repositories (id),
    ticket        TEXT NOT NULL,
    state         TEXT NOT NULL,
    queued_at     BIGINT NOT NULL,
    detail        TEXT NOT NULL
);

CREATE TABLE steps (
    run_id   TEXT NOT NULL REFERENCES runs (id),
    step_key INTEGER NOT NULL,
    ordinal  INTEGER NOT NULL,
    state    TEXT NOT NULL,
    detail   TEXT NOT NULL,
    PRIMARY KEY (run_id, step_key)
);

CREATE TABLE attempts (
    run_id   TEXT NOT NULL REFERENCES runs (id),
    seq      INTEGER NOT NULL,
    step_key INTEGER NOT NULL,
    outcome  TEXT NOT NULL,
    detail   TEXT NOT NULL,
    PRIMARY KEY (run_id, seq)
);

CREATE TABLE gate_results (
    run_id      TEXT NOT NULL,
    attempt_seq INTEGER NOT NULL,
    ordinal     INTEGER NOT NULL,
    name        TEXT NOT NULL,
    status      TEXT NOT NULL,
    detail      TEXT NOT NULL,
    PRIMARY KEY (run_id, attempt_seq, ordinal),
    FOREIGN KEY (run_id, attempt_seq) REFERENCES attempts (run_id, seq)
);

CREATE TABLE events (
    run_id TEXT NOT NULL REFERENCES runs (id),
    seq    INTEGER NOT NULL,
    kind   TEXT NOT NULL,
    detail TEXT NOT NULL,
    PRIMARY KEY (run_id, seq)
);
-- The condition is repeated word for word in the queries that use this index.
CREATE INDEX milestones ON events (run_id, seq) WHERE kind NOT IN ('agent_text', 'tool_call');

-- Texts that are too large to rewrite with every change to their run, such as its frozen plan.
CREATE TABLE documents (
    run_id TEXT NOT NULL REFERENCES runs (id),
    name   TEXT NOT NULL,
    body   TEXT NOT NULL,
    PRIMARY KEY (run_id, name)
);

-- What people have asked of a live run, until it has acted.
CREATE TABLE requests (
    run_id TEXT NOT NULL REFERENCES runs (id),
    id     BIGINT NOT NULL,
    detail TEXT NOT NULL,
    PRIMARY KEY (run_id, id)
);

-- Config files as an attempt left them. A new run refuses a file that still has this digest.
CREATE TABLE attempt_edits (
    path   TEXT PRIMARY KEY,
    digest TEXT NOT NULL
);
