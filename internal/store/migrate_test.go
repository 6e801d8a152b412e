package store

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatekeeper/e2e/postgres"

	"github.com/pressly/goose/v3"
)

// raw opens a database with no migration.
func (d database) raw(file string) (*sql.DB, goose.Dialect) {
	driver, source, kind := "pgx", d.url, goose.DialectPostgres
	if d.url == "" {
		d.must(os.MkdirAll(filepath.Dir(file), 0o700))
		driver, source, kind = "sqlite", "file:"+
			strings.NewReplacer("%", "%25", "?", "%3f", "#", "%23").Replace(file), goose.DialectSQLite3
	}
	db := got(sql.Open(driver, source))
	d.Cleanup(func() { _ = db.Close() })
	return db, kind
}

func TestAMigrationBacksUpFirst(t *testing.T) {
	onBoth(t, func(d database) {
		db, kind := d.raw(d.file)
		folder, _ := migrations()
		got(got(goose.NewProvider(kind, db, folder)).UpTo(d.Context(), 2))
		got(db.ExecContext(d.Context(), `INSERT INTO repositories (id, path, listed) VALUES ('a', '/kept', TRUE), ('b', '/hidden', FALSE)`))
		if listed := got(d.open().Repositories(d.Context())); len(listed) != 1 || listed[0].Path != "/kept" {
			d.Errorf("got %v", listed)
		}
		table := "gatekeeper_backup_v2.repositories"
		if d.url == "" {
			db, _ = d.raw(d.file + ".v2.backup")
			table = "repositories"
		}
		var path string
		if err := db.QueryRowContext(d.Context(), "SELECT path FROM "+table+" WHERE NOT listed").Scan(&path); path != "/hidden" {
			d.Errorf("the backup has %q, %v", path, err)
		}
	})
}

func TestAStoreFromANewerVersionIsRefusedUntouched(t *testing.T) {
	onBoth(t, func(d database) {
		s := d.open()
		got(s.db.ExecContext(d.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)"))
		d.must(s.Close())
		contents := func() []byte {
			if d.url == "" {
				return got(os.ReadFile(d.file))
			}
			_, dump, _ := strings.Cut(got(got(postgres.Shared()).Dump(d.url)), "SET statement_timeout") // Around this is a random key.
			dump, _, _ = strings.Cut(dump, "dump complete")
			return []byte(dump)
		}
		before := contents()
		if _, err := d.tryOpen(); err == nil || !strings.Contains(err.Error(), "newer gatekeeper") {
			d.Errorf("got %v", err)
		}
		if len(before) == 0 || !bytes.Equal(before, contents()) {
			d.Error("the store has changed")
		}
	})
}
