// Command index times whole gatekeeper processes on copies of some trees: a cold index, warm
// searches, and the update after one file changes.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/internal/index/syntax"
)

func main() {
	copies := flag.Int("copies", 1, "index this many copies of each tree at once, each with different content")
	inGit := flag.Bool("git", false, "commit each tree to a new repository first")
	model := flag.String("model", "", "use the Model2Vec model in this folder")
	if flag.Parse(); flag.NArg() < 2 {
		log.Fatal("usage: index [-copies N] [-git] [-model FOLDER] TASKS TREE..., where TASKS supplies the queries")
	}
	tasks := rig.Tasks(flag.Arg(0))
	r := rig.New()
	defer r.Close()
	fmt.Println("| Tree | Files | Cold index | Peak memory | Search, median | Search, P95 | One changed file | Start-up |\n|---|--:|--:|--:|--:|--:|--:|--:|")
	for _, tree := range flag.Args()[1:] {
		place, env := r.Place()
		dir := filepath.Join(place, "tree")
		sources := copyTree(tree, dir, *copies)
		if *inGit {
			rig.Run(rig.Command(dir, env, "sh", "-ec", "git init --quiet; git add --all; git -c gc.auto=0 commit --quiet --message=Start"))
		}
		if *model != "" {
			folder, err := filepath.Abs(*model)
			rig.Check(err)
			rig.Run(rig.Command(r.Dir, env, "sh", "-ec", `cd "$(mktemp -d ./empty.XXXXXX)"; "$0" index --semantic "$1"`,
				r.Program, folder))
		}
		peak := 0
		run := func(args ...string) (rig.Cost, []byte) {
			cost, out := rig.Measure(rig.Command(dir, env, append([]string{r.Program}, args...)...))
			peak = max(peak, cost.PeakMB)
			return cost, out
		}
		var summary struct{ Files, Parsed int }
		cold, out := run("index", "--json")
		rig.Check(json.Unmarshal(out, &summary))
		run("map")
		var searches, updates, starts []rig.Cost
		for i := 0; i < len(tasks); i += 5 {
			search, _ := run("search", "--", tasks[i].Query)
			start, _ := run("--version")
			searches, starts = append(searches, search), append(starts, start)
		}
		for i := range 20 {
			appendLine(sources[i*len(sources)/20], fmt.Sprint("// edit ", i))
			update, out := run("index", "--json")
			if rig.Check(json.Unmarshal(out, &summary)); summary.Parsed == 1 { // The file may be one that is skipped.
				updates = append(updates, update)
			}
		}
		fmt.Printf("| %s | %d | %s | %d MB | %s | %s | %s | %s |\n", filepath.Base(tree), summary.Files, cold, peak,
			rig.Percentile(searches, 0.5), rig.Percentile(searches, 0.95), rig.Percentile(updates, 0.5), rig.Percentile(starts, 0.5))
	}
}

// copyTree returns the copies of the files that are parsed.
func copyTree(from, to string, copies int) (sources []string) {
	for n := range copies {
		dir := to
		if copies > 1 {
			dir = filepath.Join(to, fmt.Sprint(n))
		}
		rig.Check(os.CopyFS(dir, os.DirFS(from)))
		rig.Check(filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
			if err != nil || !e.Type().IsRegular() {
				return err
			}
			if n > 0 && !strings.HasSuffix(path, ".json") {
				appendLine(path, fmt.Sprint("// copy ", n))
			}
			if syntax.For(path).Language != syntax.Text {
				sources = append(sources, path)
			}
			return nil
		}))
	}
	return sources
}

func appendLine(path, line string) {
	data, err := os.ReadFile(path)
	rig.Check(err)
	rig.Check(os.WriteFile(path, append(data, "\n"+line+"\n"...), 0o644))
}
