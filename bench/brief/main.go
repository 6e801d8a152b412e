// Command brief measures the briefs for file-selection tasks: their size, whether they name the
// files that were edited, and how long a warm one takes beside a bare search.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/internal/brief"
)

type sample struct {
	tokens           []int
	named            float64
	briefs, searches []rig.Cost
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: brief TASKS CORPORA [TREE...], where CORPORA has a folder for each corpus; each TREE is only timed")
	}
	r := rig.New()
	defer r.Close()
	dir, env := r.Place()
	plan := filepath.Join(dir, "plan.md")
	measure := func(s *sample, tree string, task rig.Task) {
		if s.tokens == nil {
			rig.Measure(rig.Command(tree, env, r.Program, "map", "--focus", "warm"))
		}
		title, body, _ := strings.Cut(task.Query, "\n")
		rig.Write(dir, map[string]string{"plan.md": "---\nstep_level: 2\n---\n## Step 1: " + title + "\n\n" + strings.ReplaceAll(body, "\n#", "\n") + "\n"})
		cost, out := rig.Measure(rig.Command(tree, env, r.Program, "context", plan, "--step", "1", "--json"))
		var b brief.Brief
		rig.Check(json.Unmarshal(out, &b))
		search, _ := rig.Measure(rig.Command(tree, env, r.Program, "search", "--files", "--", task.Query))
		s.tokens, s.briefs, s.searches = append(s.tokens, b.Tokens), append(s.briefs, cost), append(s.searches, search)
		for _, file := range task.Files {
			if strings.Contains(b.Text, " "+file) {
				s.named += 1 / float64(len(task.Files))
			}
		}
	}

	fmt.Println("| Tree | Briefs | Median tokens | Most tokens | Edited files named | Median time | P95 time | A bare search, P95 |\n|---|--:|--:|--:|--:|--:|--:|--:|")
	tasks, all := rig.Tasks(os.Args[1]), &sample{}
	for rest := tasks; len(rest) > 0; {
		s, corpus := &sample{}, rest[0].Corpus
		for ; len(rest) > 0 && rest[0].Corpus == corpus; rest = rest[1:] {
			measure(s, filepath.Join(os.Args[2], corpus), rest[0])
		}
		s.print(corpus)
		all = &sample{append(all.tokens, s.tokens...), all.named + s.named, append(all.briefs, s.briefs...), append(all.searches, s.searches...)}
	}
	all.print("All")
	for _, tree := range os.Args[3:] {
		s := &sample{}
		for i := 0; i < len(tasks); i += 15 {
			measure(s, tree, rig.Task{Query: tasks[i].Query})
		}
		s.print(tree)
	}
}

func (s *sample) print(name string) {
	slices.Sort(s.tokens)
	n := len(s.tokens)
	fmt.Printf("| %s | %d | %d | %d | %.3f | %d ms | %d ms | %d ms |\n", name, n, s.tokens[n/2], s.tokens[n-1], s.named/float64(n),
		rig.Percentile(s.briefs, 0.5).Wall.Milliseconds(), rig.Percentile(s.briefs, 0.95).Wall.Milliseconds(), rig.Percentile(s.searches, 0.95).Wall.Milliseconds())
}
