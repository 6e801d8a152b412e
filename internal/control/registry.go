package control

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/config"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
)

// Registry is the list of repositories that one store knows. The projects that it returns borrow its
// store, and so must not be closed.
type Registry struct {
	Home  config.Home
	Store *store.Store
}

// OpenRegistry opens the store.
func OpenRegistry(ctx context.Context, home config.Home) (*Registry, error) {
	db, err := openStore(ctx, home)
	if err != nil {
		return nil, err
	}
	return &Registry{Home: home, Store: db}, nil
}

func openStore(ctx context.Context, home config.Home) (*store.Store, error) {
	if home.DatabaseURL == "" {
		return store.Open(ctx, home.StoreFile())
	}
	if err := os.MkdirAll(home.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; set GATEKEEPER_HOME to a folder that can be written", err)
	}
	return store.Connect(ctx, home.DatabaseURL, config.Machine(), config.Credentials())
}

// Close closes the store.
func (g *Registry) Close() { _ = g.Store.Close() }

// StoreName says which store this is, with no password.
func (g *Registry) StoreName() string { return g.Store.Name() }

func (g *Registry) host() run.Host { return run.Host{Home: g.Home, Store: g.Store} }

// Repository is where runs are started from.
type Repository struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Path   string `json:"path" doc:"A checkout's root, or a remote's URL."`
	Remote bool   `json:"remote,omitempty" doc:"It is known by its URL, and workers clone it."`
}

// RepositoryAt describes the one with the given root or URL.
func RepositoryAt(place string) Repository {
	r := Repository{
		ID: store.RepositoryID(place), Name: filepath.Base(place), Path: place, Remote: record.IsRemoteURL(place),
	}
	if r.Remote {
		r.Name = strings.TrimSuffix(place[strings.LastIndexAny(place, "/:")+1:], ".git")
	}
	return r
}

// Repositories returns those that were added or have had a run, by path.
func (g *Registry) Repositories(ctx context.Context) ([]Repository, error) {
	rows, err := g.Store.Repositories(ctx)
	list := make([]Repository, len(rows))
	for i, row := range rows {
		list[i] = RepositoryAt(row.Path)
	}
	return list, err
}

// Repository returns one of them.
func (g *Registry) Repository(ctx context.Context, id string) (Repository, error) {
	all, err := g.Repositories(ctx)
	if err != nil {
		return Repository{}, err
	}
	if i := slices.IndexFunc(all, func(r Repository) bool { return r.ID == id }); i >= 0 {
		return all[i], nil
	}
	return Repository{}, errkind.NotFound("there is no repository with the id %q; choose one from the list, or add it", id)
}

// AddRepository lists the checkout that holds a folder, or the remote at a URL.
func (g *Registry) AddRepository(ctx context.Context, dir string) (Repository, error) {
	if !filepath.IsAbs(dir) && looksLikeURL(dir) {
		address, err := g.Everywhere().RemoteURL(ctx, dir)
		if err != nil {
			return Repository{}, err
		}
		return RepositoryAt(address), g.Store.AddRepository(ctx, address)
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir+"/", "~/") {
		dir = home + dir[1:]
	}
	if !filepath.IsAbs(dir) {
		return Repository{}, errkind.Invalid("%q is not a whole path; give one that starts with / or ~/, or a remote's URL",
			dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Repository{}, errkind.Invalid("there is no folder %s on the machine that gatekeeper runs on; check the path",
			dir)
	}
	repo, err := git.Open(ctx, dir)
	noCheckout := errors.Is(err, git.ErrNoRepository)
	switch {
	case noCheckout && Exists(filepath.Join(dir, "HEAD")) && Exists(filepath.Join(dir, "objects")):
		return Repository{}, errkind.Invalid("%s is a bare repository, with no files to work on; add a checkout of it, "+
			"or add file://%[1]s for workers to clone", dir)
	case noCheckout:
		return Repository{}, errkind.Invalid("%s is %w; choose another folder, or run `git init` there",
			dir, git.ErrNoRepository)
	case err != nil:
		return Repository{}, errkind.Invalid("%w", err)
	}
	return RepositoryAt(repo.Root), g.Store.AddRepository(ctx, repo.Root)
}

// RemoveRepository takes a repository off the list, and removes its schedules. Its files and its runs stay.
func (g *Registry) RemoveRepository(ctx context.Context, id string) error {
	if _, err := g.Repository(ctx, id); err != nil {
		return err
	}
	return g.Store.RemoveRepository(ctx, id)
}

// Everywhere returns the served project that has no checkout, and reaches the runs of every repository.
func (g *Registry) Everywhere() *Project {
	return &Project{Host: g.host(), Served: true, outside: git.ErrNoRepository, Dir: "/"}
}

// Project returns the served project of a listed checkout.
func (g *Registry) Project(ctx context.Context, repositoryID string) (*Project, error) {
	repository, err := g.Repository(ctx, repositoryID)
	if err != nil {
		return nil, err
	}
	if repository.Remote {
		return nil, errkind.Invalid("%s is known by its URL, so only workers have its files; add a checkout of it for this",
			repository.Name)
	}
	p, err := g.ProjectAt(ctx, repository.Path)
	if err != nil {
		return nil, err
	}
	p.Served = true
	return p, nil
}

// ProjectAt returns the project of the checkout with the given root.
func (g *Registry) ProjectAt(ctx context.Context, root string) (*Project, error) {
	if _, err := os.Stat(root); err != nil {
		return nil, errkind.NotFound("the folder %s is gone; put it back, or remove the repository from the list", root)
	}
	repo, err := git.Open(ctx, root)
	// With its own git folder gone, git finds whichever repository is above it.
	if errors.Is(err, git.ErrNoRepository) || err == nil && repo.Root != root {
		return nil, errkind.NotFound("%s is no longer a git repository; restore it, or remove it from the list", root)
	} else if err != nil {
		return nil, err
	}
	return g.projectIn(repo, root)
}

func (g *Registry) projectIn(repo *git.Repo, dir string) (*Project, error) {
	clone, err := branch.CloneID(repo, false)
	if err != nil {
		return nil, err
	}
	return &Project{Host: g.host(), Repo: repo, Dir: dir, clone: clone}, nil
}

// OriginOf returns the checkout that a run was started from, unless it has since been replaced.
func (g *Registry) OriginOf(ctx context.Context, r *record.Run) (*Project, error) {
	p, err := g.ProjectAt(ctx, r.Origin)
	if err == nil && p.clone != r.Clone {
		return nil, errkind.NotFound("%s is no longer the clone that this run was made in; start a new run there", r.Origin)
	}
	return p, err
}
