package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/workspace"
)

// The kinds of refusal that a face may want to tell apart. Match them with errors.Is.
var (
	ErrNotFound = errors.New("not found")
	ErrInvalid  = errors.New("invalid")
)

// refusal gives an error a kind without changing its words.
type refusal struct {
	error
	kind error
}

func (r refusal) Unwrap() []error { return []error{r.error, r.kind} }

func notFound(format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), ErrNotFound}
}

func invalid(format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), ErrInvalid}
}

// Registry is every repository that one store knows. It serves people who are not at this
// machine's terminal, so no path that it is given leads out of those repositories.
type Registry struct {
	Home  config.Home
	Store *store.Store
	// queueing keeps two requests for one plan from each making a run.
	queueing sync.Mutex
}

// OpenRegistry opens the store.
func OpenRegistry(ctx context.Context, home config.Home) (*Registry, error) {
	db, err := openStore(ctx, home)
	if err != nil {
		return nil, err
	}
	return &Registry{Home: home, Store: db}, nil
}

// Close closes the store.
func (g *Registry) Close() { _ = g.Store.Close() }

// Repository is where runs are started from.
type Repository struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Path   string `json:"path" doc:"A checkout's root, or a remote's URL."`
	Remote bool   `json:"remote,omitempty" doc:"It is known by its URL, and workers clone it."`
}

// RepositoryAt describes the one with the given root or URL.
func RepositoryAt(place string) Repository {
	r := Repository{ID: store.RepositoryID(place), Name: filepath.Base(place), Path: place, Remote: record.IsRemoteURL(place)}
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
	if i := slices.IndexFunc(all, func(r Repository) bool { return r.ID == id }); i >= 0 {
		return all[i], nil
	}
	return Repository{}, cmp.Or(err, notFound("there is no repository with the id %q; choose one from the list, or add it", id))
}

// AddRepository lists the checkout that holds a folder, or the remote at a URL.
func (g *Registry) AddRepository(ctx context.Context, dir string) (Repository, error) {
	if !filepath.IsAbs(dir) && looksLikeURL(dir) {
		address, err := g.afar().remoteURL(ctx, dir)
		if err != nil {
			return Repository{}, err
		}
		return RepositoryAt(address), g.Store.AddRepository(ctx, address)
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir+"/", "~/") {
		dir = home + dir[1:]
	}
	if !filepath.IsAbs(dir) {
		return Repository{}, invalid("%q is not a whole path; give one that starts with / or ~/, or a remote's URL", dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Repository{}, invalid("there is no folder %s on the machine that gatekeeper runs on; check the path", dir)
	}
	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNoRepository) {
		return Repository{}, invalid("%s is %w; choose another folder, or run `git init` there", dir, git.ErrNoRepository)
	} else if err != nil {
		return Repository{}, invalid("%w", err)
	}
	return RepositoryAt(repo.Root), g.Store.AddRepository(ctx, repo.Root)
}

// RemoveRepository takes a repository off the list. Its files and its runs stay.
func (g *Registry) RemoveRepository(ctx context.Context, id string) error {
	if _, err := g.Repository(ctx, id); err != nil {
		return err
	}
	return g.Store.RemoveRepository(ctx, id)
}

func (g *Registry) project(ctx context.Context, repositoryID string) (*Project, error) {
	repository, err := g.Repository(ctx, repositoryID)
	if err != nil {
		return nil, err
	}
	if repository.Remote {
		return nil, invalid("%s is known by its URL, so only workers have its files; add a checkout of it for this", repository.Name)
	}
	return g.projectAt(ctx, repository.Path)
}

// projectAt returns a project that borrows the registry's store, and so must not be closed.
func (g *Registry) projectAt(ctx context.Context, root string) (*Project, error) {
	if _, err := os.Stat(root); err != nil {
		return nil, notFound("the folder %s is gone; put it back, or remove the repository from the list", root)
	}
	repo, err := git.Open(ctx, root)
	// With its own git folder gone, git finds whichever repository is above it.
	if errors.Is(err, git.ErrNoRepository) || err == nil && repo.Root != root {
		return nil, notFound("%s is no longer a git repository; restore it, or remove it from the list", root)
	} else if err != nil {
		return nil, err
	}
	p := &Project{Host: run.Host{Home: g.Home, Store: g.Store}, Repo: repo, dir: root}
	p.clone, err = workspace.CloneID(repo, false)
	return p, err
}

// afar returns a project with no checkout.
func (g *Registry) afar() *Project {
	return &Project{Host: run.Host{Home: g.Home, Store: g.Store}, outside: git.ErrNoRepository, dir: "/"}
}

// projectOf returns the project through which a run is reached from this machine.
func (g *Registry) projectOf(ctx context.Context, r *record.Run) (*Project, error) {
	if p := g.afar(); p.isElsewhere(r) {
		return p, nil
	}
	return g.cloneAt(ctx, r.Origin, r.Clone)
}

// cloneAt returns the checkout that a run was started from, unless it has since been replaced.
func (g *Registry) cloneAt(ctx context.Context, origin, clone string) (*Project, error) {
	p, err := g.projectAt(ctx, origin)
	if err == nil && p.clone != clone {
		return nil, notFound("%s is no longer the clone that this run was made in; start a new run there", origin)
	}
	return p, err
}
