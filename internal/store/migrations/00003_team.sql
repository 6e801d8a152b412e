-- +goose Up
-- Which machine's dashboard shows a repository. The empty name is every machine's, and the only one in SQLite.
CREATE TABLE listings (
    repository_id TEXT NOT NULL REFERENCES repositories (id),
    machine       TEXT NOT NULL,
    PRIMARY KEY (repository_id, machine)
);
INSERT INTO listings (repository_id, machine) SELECT id, '' FROM repositories WHERE listed;
ALTER TABLE repositories DROP COLUMN listed;

-- A job's turn rises whenever it is taken from a worker, whose writes are refused from then on.
ALTER TABLE jobs ADD COLUMN turn INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN worker TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN dispatched BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE runs ADD COLUMN cost_usd DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE gate_results ADD COLUMN seconds DOUBLE PRECISION NOT NULL DEFAULT 0;

-- Here and in presences, alive_until is by the database's clock, so that no two machines' need agree.
CREATE TABLE workers (
    name        TEXT PRIMARY KEY,
    place       TEXT NOT NULL,
    process     TEXT NOT NULL,
    alive_until BIGINT NOT NULL,
    detail      TEXT NOT NULL
);

-- That a process is working on a run, for those who cannot see its checkout's lock.
CREATE TABLE presences (
    run_id      TEXT PRIMARY KEY,
    process     TEXT NOT NULL,
    alive_until BIGINT NOT NULL
);

-- Requests of a stopped run, for a worker that can reach its checkout to carry out.
CREATE TABLE errands (
    id        TEXT PRIMARY KEY,
    recipient TEXT NOT NULL,
    state     TEXT NOT NULL,
    asked_at  BIGINT NOT NULL,
    detail    TEXT NOT NULL
);

-- Copies of an attempt's brief, logs and diff, for other machines.
CREATE TABLE attempt_files (
    run_id      TEXT NOT NULL REFERENCES runs (id),
    attempt_seq INTEGER NOT NULL,
    name        TEXT NOT NULL,
    detail      TEXT NOT NULL,
    PRIMARY KEY (run_id, attempt_seq, name)
);

CREATE TABLE schedules (
    id        TEXT PRIMARY KEY,
    last_tick BIGINT NOT NULL,
    detail    TEXT NOT NULL
);
