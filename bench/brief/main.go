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
	tokens []int
	named  float64
	// quoted counts the files whose code is shown, and wellQuoted those of them that were edited.
	quoted, wellQuoted int
	briefs, searches   []rig.Cost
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
			rig.Measure(rig.Command(tree, env, r.Program, "index"))
		}
		title, body, _ := strings.Cut(task.Query, "\n")
		rig.Write(dir, map[string]string{"plan.md": "---\nstep_level: 2\n---\n## Step 1: " + title + "\n\n" + strings.ReplaceAll(body, "\n#", "\n") + "\n"})
		cost, out := rig.Measure(rig.Command(tree, env, r.Program, "context", plan, "--step", "1", "--json"))
		var b brief.Brief
		rig.Check(json.Unmarshal(out, &b))
		search, _ := rig.Measure(rig.Command(tree, env, r.Program, "search", "--files", "--", task.Query))
		s.tokens, s.briefs, s.searches = append(s.tokens, b.Tokens), append(s.briefs, cost), append(s.searches, search)
		s.score(b.Text, task)
	}

	fmt.Println("| Tree | Briefs | Median tokens | Most tokens | Edited files named | Quoted files that were edited | Median time | P95 time | A bare search, P95 |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|")
	tasks, all := rig.Tasks(os.Args[1]), &sample{}
	for rest := tasks; len(rest) > 0; {
		s, corpus := &sample{}, rest[0].Corpus
		for ; len(rest) > 0 && rest[0].Corpus == corpus; rest = rest[1:] {
			measure(s, filepath.Join(os.Args[2], corpus), rest[0])
		}
		s.print(corpus)
		all.tokens, all.briefs, all.searches = append(all.tokens, s.tokens...), append(all.briefs,
			s.briefs...), append(all.searches, s.searches...)
		all.named, all.quoted, all.wellQuoted = all.named+s.named, all.quoted+s.quoted, all.wellQuoted+s.wellQuoted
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

// score leaves out the step's own text, which may name a file too.
func (s *sample) score(written string, task rig.Task) {
	context, _, _ := strings.Cut(written, "\n# Your step: ")
	words := strings.FieldsFunc(context, func(r rune) bool { return strings.ContainsRune(" ,`\n", r) })
	for _, file := range task.Files {
		if slices.Contains(words, file) {
			s.named += 1 / float64(len(task.Files))
		}
	}
	for _, section := range strings.Split(context, "\n## ")[1:] {
		file, rest, _ := strings.Cut(section, "\n\n")
		if strings.HasPrefix(rest, "```") || strings.Contains(rest, "\nFrom line ") {
			s.quoted++
			if slices.Contains(task.Files, file) {
				s.wellQuoted++
			}
		}
	}
}

func (s *sample) print(name string) {
	slices.Sort(s.tokens)
	n := len(s.tokens)
	fmt.Printf("| %s | %d | %d | %d | %.3f | %d of %d | %s | %s | %s |\n",
		name, n, s.tokens[n/2], s.tokens[n-1], s.named/float64(n),
		s.wellQuoted, s.quoted, rig.Percentile(s.briefs, 0.5), rig.Percentile(s.briefs, 0.95), rig.Percentile(s.searches, 0.95))
}
