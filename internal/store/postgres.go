package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// StallLimit is how long PostgreSQL lets a frozen process hold a transaction's locks.
const StallLimit = 10 * time.Second

// Connect opens a PostgreSQL database on behalf of the named machine, migrating it if need be.
// Credentials are texts that must not reach it.
func Connect(ctx context.Context, address, machine string, credentials []string) (*Store, error) {
	// The pool's parser knows the same options as the queue's connections do.
	pool, err := pgxpool.ParseConfig(address)
	if err != nil || !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://") {
		return nil, errors.New("GATEKEEPER_DATABASE_URL is not a PostgreSQL URL; write it as postgres://USER:PASSWORD@HOST/DATABASE, with any special characters percent-encoded, or unset it to use SQLite")
	}
	config := pool.ConnConfig
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	// A server that vanishes without closing its connections is noticed in twenty seconds.
	config.DialFunc = (&net.Dialer{Timeout: config.ConnectTimeout, KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 5 * time.Second, Count: 3}}).DialContext
	config.RuntimeParams["idle_in_transaction_session_timeout"] = fmt.Sprint(StallLimit.Milliseconds())
	s := &Store{
		Machine: machine, db: stdlib.OpenDB(*config), patience: 3 * time.Second, credentials: credentials,
		dialect: postgresDatabase(fmt.Sprintf("%s on %s:%d", cmp.Or(config.Database, config.User), config.Host, config.Port)),
	}
	s.db.SetMaxOpenConns(connections)
	s.db.SetMaxIdleConns(connections)
	s.db.SetConnMaxIdleTime(10 * time.Second)
	if err = s.Ping(ctx); err == nil {
		err = s.migrateDatabase(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	return s, nil
}

func (s *Store) migrateDatabase(ctx context.Context) error {
	if current, err := s.isCurrent(ctx); current || err != nil {
		return err
	}
	// goose's own lock would not cover the backup.
	const lock = "hashtext('gatekeeper migrations')"
	holder, err := s.db.Conn(ctx)
	if err != nil {
		return s.explain(err)
	}
	defer func() { _ = holder.Close() }()
	if _, err := holder.ExecContext(ctx, "SELECT pg_advisory_lock("+lock+")"); err != nil {
		return s.explain(err)
	}
	defer func() { _, _ = holder.ExecContext(ctx, "SELECT pg_advisory_unlock("+lock+")") }() // So does the connection's end.
	return s.migrate(ctx, goose.DialectPostgres, func(version int) error {
		tables, err := query(ctx, s, column[string], "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tableowner = current_user")
		if err != nil {
			return err
		}
		return s.transact(ctx, func(w *writer) {
			schema := fmt.Sprint("gatekeeper_backup_v", version)
			w.exec("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
			w.exec("CREATE SCHEMA IF NOT EXISTS " + schema)
			for _, table := range tables {
				backup := pgx.Identifier{schema, table}.Sanitize()
				w.exec("DROP TABLE IF EXISTS " + backup)
				w.exec("CREATE TABLE " + backup + " AS TABLE " + pgx.Identifier{table}.Sanitize())
			}
		})
	})
}

// Alone calls do while no other process that shares the store is in a call of the same name. One that
// has frozen there is waited for only so long.
func (s *Store) Alone(ctx context.Context, name string, patience time.Duration, do func() error) error {
	if !s.Shared() {
		return do()
	}
	holder, err := s.db.Conn(ctx)
	if err != nil {
		return s.explain(err)
	}
	defer func() { _ = holder.Close() }()
	// Waiting inside a statement would deadlock with a CREATE INDEX CONCURRENTLY of the holder's.
	for began, held := time.Now(), false; ; time.Sleep(50 * time.Millisecond) {
		if err := holder.QueryRowContext(ctx, "SELECT pg_try_advisory_lock(hashtext($1))", name).Scan(&held); err != nil {
			return s.explain(err)
		}
		if held || time.Since(began) > patience {
			break
		}
	}
	// If this fails, the connection has ended, and the lock with it.
	defer func() { _, _ = holder.ExecContext(context.WithoutCancel(ctx), "SELECT pg_advisory_unlock_all()") }()
	return do()
}

type postgresDatabase string

func (p postgresDatabase) name() string { return string(p) }
func (postgresDatabase) now() string {
	return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)"
}
func (postgresDatabase) lock() string { return " FOR NO KEY UPDATE" }

// Old rows go when the server next vacuums, and its own log is beyond a client's reach.
func (postgresDatabase) purge(context.Context, *sql.DB) error { return nil }

// bind makes text of names that are not, such as a path or an id from a URL. Records are JSON, which is.
func (postgresDatabase) bind(args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
		}
	}
	return args
}

var (
	errNotCommitted = errors.New("the connection was lost before the commit")
	errCommitting   = errors.New("the connection was lost during the commit")
)

func (postgresDatabase) passing(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		// A lost connection, a deadlock, a server that is stopping or starting or full, and a stalled transaction.
		return slices.ContainsFunc([]string{"08", "40", "57P", "53300", "25P03"}, func(class string) bool {
			return strings.HasPrefix(failure.Code, class)
		})
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || pgconn.SafeToRetry(err) ||
		slices.ContainsFunc([]error{io.EOF, io.ErrUnexpectedEOF, driver.ErrBadConn, pgconn.ErrConnClosed, errNotCommitted, errCommitting}, func(kind error) bool { return errors.Is(err, kind) })
}

// commit finds out what became of a commit whose answer was lost, so that nothing is saved twice.
func (p postgresDatabase) commit(ctx context.Context, db *sql.DB, tx *sql.Tx, retry func(func() error) error) error {
	var id string
	if err := tx.QueryRowContext(ctx, "SELECT pg_current_xact_id()::text").Scan(&id); err != nil {
		return err
	}
	if err := tx.Commit(); err == nil || !p.passing(err) {
		return err
	}
	var status string
	err := retry(func() error {
		err := db.QueryRowContext(ctx, "SELECT pg_xact_status($1::text::xid8)", id).Scan(&status)
		if status == "in progress" {
			return errCommitting
		}
		return err
	})
	// A server that crashed before it wrote anything of a transaction takes its id for a future one.
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == "22023" || status == "aborted" {
		return errNotCommitted
	}
	return err
}

func (p postgresDatabase) remedy(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch failure.Code {
		case "28000", "28P01":
			return "check the user and the password in GATEKEEPER_DATABASE_URL"
		case "3D000":
			return "make the database with createdb, or correct its name in GATEKEEPER_DATABASE_URL"
		case "42501":
			return "make the user in GATEKEEPER_DATABASE_URL the database's owner"
		case "53100":
			return "free some disk space on the database's server"
		case "53300":
			return "raise the server's max_connections"
		}
	}
	if p.passing(err) {
		return "check that PostgreSQL is up, and that GATEKEEPER_DATABASE_URL names it"
	}
	return "see the server's log"
}
