// Command consecutive measures how well a brief picks the files of a step that follows others.
//
// A plan is a run of real commits that one author made, each within a day of the one before. The last
// is the step, and the ones before it are the finished steps. The weights were tuned on the tasks
// whose commit ids start with 0 to 7. The rest are held out.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/internal/brief"
	"gatekeeper/internal/config"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
)

// result is one task's.
type result struct {
	task
	// alone and after are the shares of its files among the first ten, without and with the finished steps.
	alone, after float64
	named        float64
	tokens       int
}

func main() {
	most := flag.Int("tasks", 40, "the most tasks to take from one project, the latest first")
	if flag.Parse(); flag.NArg() == 0 {
		log.Fatal("usage: consecutive [-tasks N] CLONE...")
	}
	r := rig.Temporary()
	defer r.Close()
	fmt.Println("| | Tasks | recall@10, step alone | recall@10 | Edited files named | Median tokens |\n|---|--:|--:|--:|--:|--:|")
	var all []result
	for _, project := range flag.Args() {
		place, env := r.Place()
		source := brief.Source{Home: config.HomeAt(filepath.Join(place, "home")), Dir: filepath.Join(place, "repo")}
		rig.Run(rig.Command("", env, "git", "clone", "--quiet", "--shared", project, source.Dir))
		git := func(args ...string) string {
			return rig.Run(rig.Command(source.Dir, env, append([]string{"git"}, args...)...))
		}
		var results []result
		for _, t := range tasksIn(git, *most) {
			git("checkout", "--quiet", "--force", t.step.parent)
			results = append(results, measure(t, source))
		}
		show(filepath.Base(project), results)
		all = append(all, results...)
	}
	show("All", all)
	show("Held out", slices.DeleteFunc(slices.Clone(all), func(r result) bool { return r.step.id[0] < '8' }))
	show("With more than a subject line", slices.DeleteFunc(slices.Clone(all), func(r result) bool {
		return !strings.Contains(r.step.message, "\n")
	}))
	show("Sharing a file with a finished step", slices.DeleteFunc(slices.Clone(all), func(r result) bool {
		return !r.sharesAFile()
	}))
	show("Sharing none", slices.DeleteFunc(all, result.sharesAFile))
}

func measure(t task, source brief.Source) result {
	in := brief.Input{
		Plan: &plan.Plan{}, PlanName: "plan.md", Changed: map[int][]string{},
		Settings: config.Defaults().Context, Guards: config.Defaults().Guards, ReportTool: true,
	}
	for i, c := range append(slices.Clone(t.finished), t.step) {
		title, body, _ := strings.Cut(c.message, "\n")
		in.Step = &record.Step{Position: i + 1, Title: title, State: record.StepCompleted}
		in.Steps, in.Plan.Steps = append(in.Steps, in.Step), append(in.Plan.Steps, plan.Step{Title: title, Body: body})
	}
	write := func() brief.Brief {
		written, err := brief.Write(context.Background(), in, source)
		rig.Check(err)
		return written
	}
	alone := write()
	for i, c := range t.finished {
		in.Changed[i+1] = c.files
	}
	after := write()
	return result{
		t, t.recall(alone.Likely, 10), t.recall(after.Likely, 10), t.recall(after.Likely, len(after.Likely)), after.Tokens,
	}
}

func show(label string, results []result) {
	if len(results) == 0 {
		return
	}
	var alone, after, named float64
	var tokens []int
	for _, r := range results {
		alone, after, named, tokens = alone+r.alone, after+r.after, named+r.named, append(tokens, r.tokens)
	}
	slices.Sort(tokens)
	n := float64(len(results))
	fmt.Printf("| %s | %.0f | %.3f | %.3f | %.3f | %d |\n", label, n, alone/n, after/n, named/n, tokens[len(tokens)/2])
}
