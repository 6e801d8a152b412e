package web

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"gatekeeper/internal/control"
)

type repositoriesAPI struct{ backend }

func (h repositoriesAPI) route(api huma.API) {
	route(api, "GET /api/repositories", "listRepositories", "List the repositories", h.listRepositories)
	route(api, "POST /api/repositories", "addRepository", "Add a repository", h.postRepository)
	route(api, "DELETE /api/repositories/{id}", "removeRepository", "Remove a repository from the list",
		h.deleteRepository)
	route(api, "GET /api/repositories/{id}/files", "listFiles", "List a folder's subfolders and markdown files",
		h.listFiles)
}

type repositoryList struct {
	Repositories []control.Repository `json:"repositories"`
	Paged
}

func (h repositoriesAPI) listRepositories(ctx context.Context, in *Paging) (list repositoryList, err error) {
	all, err := h.repositories(ctx)
	list.Repositories, list.Paged = pageOf(all, *in)
	return list, err
}

type newRepository struct {
	Path string `json:"path" minLength:"1" doc:"Any folder inside the checkout, as a whole path; or a remote's URL."`
}

type oneRepository struct {
	Repository control.Repository `json:"repository"`
}

func (h repositoriesAPI) postRepository(ctx context.Context, in *struct{ Body newRepository }) (oneRepository, error) {
	repository, err := h.Registry.AddRepository(ctx, in.Body.Path)
	return oneRepository{repository}, err
}

// ByID is the address of a repository, a run or a schedule.
type ByID struct {
	ID string `path:"id"`
}

func (h repositoriesAPI) deleteRepository(ctx context.Context, in *ByID) (oneRepository, error) {
	repository, err := h.Registry.Repository(ctx, in.ID)
	if err == nil {
		err = h.Registry.RemoveRepository(ctx, in.ID)
	}
	return oneRepository{repository}, err
}

type fileList struct {
	Files []control.Entry `json:"files"`
	Paged
}

func (h repositoriesAPI) listFiles(ctx context.Context, in *struct {
	ByID
	Path string `query:"path" doc:"A folder, from the repository's root."`
	Paging
}) (list fileList, err error) {
	p, err := h.Registry.Project(ctx, in.ID)
	if err != nil {
		return list, err
	}
	all, err := p.Plans().Browse(in.Path)
	list.Files, list.Paged = pageOf(all, in.Paging)
	return list, err
}
