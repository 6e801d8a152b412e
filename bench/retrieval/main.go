// Command retrieval measures how well the index picks the files that a commit changed from the
// commit's message, and what each kind of evidence adds.
//
// The weights were tuned on the tasks whose commit ids start with 0 to 7. The rest are held out.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/internal/config"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/embed"
	"gatekeeper/internal/index/tree"
)

func heldOut(t rig.Task) bool { return t.Commit[0] >= '8' }

func main() {
	model := flag.String("model", "", "also measure with the Model2Vec model in this folder")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: retrieval [-model FOLDER] TASKS CORPORA, where CORPORA has a folder for each corpus")
	}
	tasks := rig.Tasks(flag.Arg(0))
	r := rig.Temporary()
	defer r.Close()
	home := config.HomeAt(filepath.Join(r.Dir, "home"))
	var corpora []string
	for _, t := range tasks {
		if !slices.Contains(corpora, t.Corpus) {
			corpora = append(corpora, t.Corpus)
		}
	}
	openAll := func(folder func(corpus string) string) indexes {
		all := indexes{}
		for _, corpus := range corpora {
			ix, err := index.Open(context.Background(), index.Options{Home: home, Dir: folder(corpus)})
			rig.Check(err)
			all[corpus] = ix
		}
		return all
	}
	only := func(wanted func(rig.Task) bool) []rig.Task {
		return slices.DeleteFunc(slices.Clone(tasks), func(t rig.Task) bool { return !wanted(t) })
	}
	asGiven := func(corpus string) string { return filepath.Join(flag.Arg(1), corpus) }
	plain := openAll(asGiven)

	fmt.Println("| | Tasks | recall@5 | recall@10 | recall@20 | MRR |\n|---|--:|--:|--:|--:|--:|")
	plain.score("All", tasks)
	plain.score("Tuning half", only(func(t rig.Task) bool { return !heldOut(t) }))
	plain.score("Held-out half", only(heldOut))
	for _, corpus := range corpora {
		plain.score(corpus, only(func(t rig.Task) bool { return t.Corpus == corpus }))
	}
	kinds := []index.Evidence{index.ByRoles, index.ByPaths, index.ByChunks, index.ByDefinitions, index.ByGraph}
	plain.score("Words alone", tasks, kinds...)
	for i, kind := range kinds {
		plain.score("+ "+string(kind), tasks, kinds[i+1:]...)
	}
	for _, kind := range kinds {
		plain.score("All but "+string(kind), tasks, kind)
	}
	for i, label := range []string{"All, with the other tasks as history", "All, with a scrambled history"} {
		scrambled := i == 1
		var total tally
		for fold := range byte(4) {
			inFold := func(t rig.Task) bool { return t.Commit[1]%4 == fold }
			total.add(openAll(func(corpus string) string {
				return replay(r, plain[corpus], only(func(t rig.Task) bool { return t.Corpus == corpus && !inFold(t) }), scrambled)
			}), only(inFold), nil)
		}
		total.print(label)
	}
	if *model != "" {
		rig.Check(embed.Install(home.ModelFile(), *model, ""))
		semantic := openAll(asGiven)
		semantic.score("All, with the model", tasks)
		semantic.score("Held-out half, with the model", only(heldOut))
	}
}

// replay copies a corpus into a new repository, with a commit for each task that has its message and
// touches its files. Scrambled, each touches as many files chosen at random.
func replay(r rig.Rig, corpus *index.Index, tasks []rig.Task, scrambled bool) string {
	dir, env := r.Place()
	dir = filepath.Join(dir, "repo")
	rig.Check(os.CopyFS(dir, os.DirFS(corpus.Root)))
	rig.Run(rig.Command(dir, env, "sh", "-ec", "git init --quiet; git add --all --force; git commit --quiet --message=Start"))
	random := rand.New(rand.NewPCG(1, 1))
	sources := slices.DeleteFunc(corpus.Files(), func(f index.File) bool { return f.Role != tree.Source })
	for _, task := range tasks {
		for _, file := range task.Files {
			if scrambled {
				file = sources[random.IntN(len(sources))].Path
			}
			rig.Run(rig.Command(dir, env, "sh", "-c", `echo >> "$0"`, file))
		}
		rig.Run(rig.Command(dir, env, "git", "commit", "--quiet", "--all", "--message", task.Query))
	}
	return dir
}

type indexes map[string]*index.Index

func (all indexes) score(label string, tasks []rig.Task, without ...index.Evidence) {
	var total tally
	total.add(all, tasks, without)
	total.print(label)
}

// tally holds sums over some tasks.
type tally struct {
	tasks, reciprocal float64
	recall            [3]float64
}

func (t *tally) add(all indexes, tasks []rig.Task, without []index.Evidence) {
	for _, task := range tasks {
		ranked, err := all[task.Corpus].RankFiles(index.Query{Text: task.Query, Limit: 20, Without: without})
		rig.Check(err)
		first := 0.0
		for place, file := range ranked {
			if !slices.Contains(task.Files, file.Path) {
				continue
			}
			first = max(first, 1/float64(place+1))
			for i, depth := range []int{5, 10, 20} {
				if place < depth {
					t.recall[i] += 1 / float64(len(task.Files))
				}
			}
		}
		t.tasks, t.reciprocal = t.tasks+1, t.reciprocal+first
	}
}

func (t *tally) print(label string) {
	n := t.tasks
	fmt.Printf("| %s | %.0f | %.3f | %.3f | %.3f | %.3f |\n",
		label, n, t.recall[0]/n, t.recall[1]/n, t.recall[2]/n, t.reciprocal/n)
}
