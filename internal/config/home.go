package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Home holds the folders for gatekeeper's own files, which are never inside a work tree.
type Home struct {
	ConfigDir, DataDir string
	// DatabaseURL, if set, names the PostgreSQL database that holds the store.
	DatabaseURL string `json:"-"`
}

// FindHome returns GATEKEEPER_HOME if it is set, and otherwise the platform's user folders.
func FindHome() (Home, error) {
	home, err := findFolders()
	home.DatabaseURL = strings.TrimSpace(os.Getenv("GATEKEEPER_DATABASE_URL"))
	return home, err
}

func findFolders() (Home, error) {
	if dir := os.Getenv("GATEKEEPER_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return HomeAt(dir), err
	}
	configDir, err := os.UserConfigDir()
	if err != nil {
		return Home{}, fmt.Errorf("cannot find your user folders: %w; set HOME or GATEKEEPER_HOME", err)
	}
	dataDir := configDir
	if runtime.GOOS != "darwin" {
		dataDir = cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(os.Getenv("HOME"), ".local", "share"))
	}
	return Home{ConfigDir: filepath.Join(configDir, "gatekeeper"), DataDir: filepath.Join(dataDir, "gatekeeper")}, nil
}

// HomeAt keeps everything in one folder.
func HomeAt(dir string) Home { return Home{ConfigDir: dir, DataDir: dir} }

// ConfigFile is the user's own config.
func (h Home) ConfigFile() string { return filepath.Join(h.ConfigDir, "config.toml") }

// StoreFile is the SQLite database.
func (h Home) StoreFile() string { return filepath.Join(h.DataDir, "gatekeeper.db") }

// LogDir holds a run's briefs, reports and raw output.
func (h Home) LogDir(runID string) string { return filepath.Join(h.DataDir, "logs", runID) }

// WorktreesDir holds the worktrees that runs make.
func (h Home) WorktreesDir() string { return filepath.Join(h.DataDir, "worktrees") }

// WorkerDir holds a worker's clones.
func (h Home) WorkerDir(name string) string { return filepath.Join(h.DataDir, "workers", name) }

// AttemptDir is the part of a run's LogDir that belongs to one attempt.
func (h Home) AttemptDir(runID string, seq int) string {
	return filepath.Join(h.LogDir(runID), fmt.Sprintf("%04d", seq))
}

// EditorDir holds the versions of plans that the dashboard's editor has open.
func (h Home) EditorDir() string { return filepath.Join(h.DataDir, "editor") }

// IndexDir holds the index of every repository and folder.
func (h Home) IndexDir() string { return filepath.Join(h.DataDir, "index") }

// ServersDir holds the caches of the language servers that run outside a workspace.
func (h Home) ServersDir() string { return filepath.Join(h.DataDir, "language-servers") }

// ModelFile is the embedding model that search uses.
func (h Home) ModelFile() string { return filepath.Join(h.DataDir, "embedding-model") }
