// Command history measures the ranking's use of git history, on a generated repository.
//
// Each feature is a few files, and has a name that users know it by and the code never mentions.
// A commit changes some of one feature's files, and half of the messages also name a function. So
// the gain is there by construction: this shows that the signal works, not what it is worth.
package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/internal/config"
	"gatekeeper/internal/index"
)

const files, features, commits, tasks = 600, 150, 3000, 300

// name spells a number in consonants, so that the word is neither split nor stemmed.
func name(kind string, n int) string {
	return kind + strings.Map(func(digit rune) rune { return rune("bcfghjkmpq"[digit-'0']) }, fmt.Sprint(n))
}

func main() {
	random := rand.New(rand.NewPCG(1, 1))
	word := func(kind string, among int) string { return name(kind, random.IntN(among)) }
	change := func() (message string, changed []int) {
		feature := random.IntN(features)
		for _, offset := range random.Perm(files / features)[:1+random.IntN(3)] {
			changed = append(changed, feature+offset*features)
		}
		message = fmt.Sprintf("%s %s %s %s", word("verb", 20), name("topic", feature), word("noun", 400), word("noun", 400))
		if random.IntN(2) == 0 {
			message += " in " + name("routine", changed[0])
		}
		return message, changed
	}
	var script strings.Builder
	commit := func(n int, message string, changed []int) {
		fmt.Fprintf(&script, "commit refs/heads/main\ncommitter Bench <bench@example.com> %d +0000\ndata <<END\n%s\nEND\n",
			1e9+n, message)
		for _, file := range changed {
			fmt.Fprintf(&script, "M 644 inline %s.py\ndata <<END\ndef %s():\n    return %s\nEND\n",
				name("file", file), name("routine", file), word("noun", 400))
		}
	}
	commit(0, "Start", random.Perm(files))
	for n := range commits {
		message, changed := change()
		commit(n+1, message, changed)
	}
	r := rig.Temporary()
	defer r.Close()
	place, env := r.Place()
	load := rig.Command(place, env, "sh", "-ec", "git init --quiet --initial-branch=main repo; cd repo; git fast-import --quiet; git reset --quiet --hard")
	load.Stdin = strings.NewReader(script.String())
	rig.Run(load)

	var ix *index.Index
	for _, state := range []string{"Cold", "Warm"} {
		began := time.Now()
		var err error
		ix, err = index.Open(context.Background(), index.Options{
			Home: config.HomeAt(filepath.Join(place, "home")), Dir: filepath.Join(place, "repo"),
		})
		rig.Check(err)
		fmt.Printf("%s open: %s\n", state, time.Since(began).Round(time.Millisecond))
	}
	var recall [2]float64
	for range tasks {
		message, changed := change()
		for i, without := range [][]index.Evidence{{index.ByHistory}, nil} {
			ranked, err := ix.RankFiles(index.Query{Text: message, Limit: 10, Without: without})
			rig.Check(err)
			for _, file := range changed {
				if slices.ContainsFunc(ranked, func(f index.RankedFile) bool { return f.Path == name("file", file)+".py" }) {
					recall[i] += 1 / float64(len(changed)*tasks)
				}
			}
		}
	}
	fmt.Printf("recall@10 is %.3f without history and %.3f with it\n", recall[0], recall[1])
}
