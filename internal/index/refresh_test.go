package index

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gatekeeper/internal/git"
)

// refresh commits the files, and tells an index what that changed.
func (p project) refresh(ix *Index, message string) {
	p.commit(message)
	repo := must(git.Open(p.Context(), p.dir))(p.T)
	p.check(ix.Refresh(p.Context(), must(repo.Changes(p.Context(), "HEAD^", "HEAD"))(p.T)))
}

func TestARefreshedIndexAnswersAsANewOneDoes(t *testing.T) {
	files := languages(t)
	p, random := newProject(t, files), rand.New(rand.NewPCG(1, 2))
	p.git("init", "--quiet")
	p.commit("Start")
	ix := p.open()
	for round := range 12 {
		for range 1 + random.IntN(4) {
			names := slices.Sorted(maps.Keys(files))
			name, other := names[random.IntN(len(names))], names[random.IntN(len(names))]
			switch random.IntN(4) {
			case 0:
				p.check(os.Remove(filepath.Join(p.dir, name)))
				delete(files, name)
				continue
			case 1:
				files[name] += fmt.Sprintf("\n// ledger %d\n", round)
			case 2:
				name = fmt.Sprintf("%c/ledger%d%s", 'a'+random.IntN(26), round, filepath.Ext(other))
				files[name] = files[other]
			default:
				files[name] = "\x00 is no longer text"
			}
			p.write(name, files[name])
		}
		p.refresh(ix, fmt.Sprint("Balance the ledger ", round))

		opened := p.open()
		if ix.Digest() != opened.Digest() || !reflect.DeepEqual(ix.Files(), opened.Files()) ||
			!reflect.DeepEqual(ix.Edges(), opened.Edges()) {
			t.Fatalf("round %d: the files or their edges differ", round)
		}
		query := Query{Text: "balance the ledger of a shape's store"}
		got, want := must(ix.RankFiles(query))(t), must(opened.RankFiles(query))(t)
		if len(want) == 0 || !reflect.DeepEqual(got, want) {
			t.Fatalf("round %d: ranked %v, want %v", round, got, want)
		}
	}
}

func TestRefreshDropsAFileThatIsNowIgnored(t *testing.T) {
	p := newProject(t, map[string]string{"local.yaml": "password: hunter2\n", "main.go": "package main\n"})
	p.git("init", "--quiet")
	p.commit("Start")
	ix := p.open()
	must(ix.File("local.yaml"))(t)

	p.write(".gitignore", "local.yaml\n")
	p.git("rm", "--quiet", "--cached", "local.yaml")
	p.refresh(ix, "Stop tracking it")
	if excerpt, err := ix.Excerpt("local.yaml", 1, 0); err == nil {
		t.Errorf("it is still shown: %q", excerpt.Text)
	}
}
