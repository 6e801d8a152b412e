package author

import (
	"reflect"
	"testing"

	"gatekeeper/internal/advisor"
	"gatekeeper/internal/config"
	"gatekeeper/internal/control"
)

func TestAnUnsavedDraftOutlastsItsServer(t *testing.T) {
	registry := &control.Registry{Home: config.HomeAt(t.TempDir())}
	unsaved, err := newUnsaved("tags.md", "# Tags\n\n## Add tags\nDo it.\n")
	if err != nil {
		t.Fatal(err)
	}
	request := DraftRequest{Name: "tags", Draft: advisor.Draft{
		Idea: "Tags", Plan: unsaved.Text, Change: "Shorter", Answers: []advisor.Answer{{Answer: "Yes"}},
	}}
	first := NewDrafts(t.Context(), registry)
	first.all = []*OpenDraft{
		{ID: "open", RepositoryID: "r", Round: 2, Working: true, Drafted: Drafted{Unsaved: unsaved}, request: request},
		{ID: "saved", RepositoryID: "r", Saved: true},
	}
	if err := first.keep(); err != nil {
		t.Fatal(err)
	}

	got := NewDrafts(t.Context(), registry).Unsaved("r")
	if len(got) != 1 {
		t.Fatalf("got %+v", got)
	}
	if d := got[0]; d.Working || d.Error == "" || d.Round != 2 || len(d.Plan.Steps) != 1 ||
		!reflect.DeepEqual(d.request, request) {
		t.Errorf("got %+v", d)
	}
}
