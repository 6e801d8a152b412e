// Command map times gatekeeper's map beside Aider's, cold and warm, on the same files.
// gatekeeper is charged for its whole process, and Aider only for the call that makes its map.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/internal/config"
	"gatekeeper/internal/index/tree"
)

func main() {
	rounds := flag.Int("rounds", 3, "take the median of this many")
	if flag.Parse(); flag.NArg() < 2 {
		log.Fatal("usage: map PYTHON TREE..., where PYTHON has aider-chat installed")
	}
	script, err := filepath.Abs("bench/map/aider_map.py")
	rig.Check(err)
	python, err := filepath.Abs(flag.Arg(0))
	rig.Check(err)
	r := rig.New()
	defer r.Close()
	fmt.Println("| Tree | Map | Aider | gatekeeper | Ratio | Aider's whole process |\n|---|---|--:|--:|--:|--:|")
	for _, dir := range flag.Args()[1:] {
		files, err := tree.Tree{Root: dir}.List(context.Background(), config.DefaultIndex())
		rig.Check(err)
		var paths strings.Builder
		for _, f := range files {
			if f.Skip == "" {
				paths.WriteString(f.Path + "\n")
			}
		}
		cases := []struct {
			name                string
			tokens              int
			theirs, whole, ours []rig.Cost
		}{{name: "cold", tokens: 2000}, {name: "warm", tokens: 2000}, {name: "warm, new budget", tokens: 2001}}
		for range *rounds {
			home, env := r.Place()
			env = append(env, "AIDER_ANALYTICS=false", "OPENAI_API_KEY=dummy", "LITELLM_LOCAL_MODEL_COST_MAP=True")
			for i := range cases {
				c, tokens := &cases[i], strconv.Itoa(cases[i].tokens)
				aider := rig.Command(dir, env, python, script, filepath.Join(home, "aider"), tokens)
				aider.Stdin = strings.NewReader(paths.String())
				whole, out := rig.Measure(aider)
				printed := strings.Fields(string(out))
				seconds := func(fromEnd int) time.Duration {
					d, err := time.ParseDuration(printed[len(printed)-fromEnd] + "s")
					rig.Check(err)
					return d
				}
				theirs := rig.Cost{Wall: seconds(2), CPU: seconds(1)}
				ours, drawn := rig.Measure(rig.Command(dir, env, r.Program, "map", "--tokens", tokens))
				if len(drawn) == 0 {
					rig.Check(errors.New("gatekeeper made no map"))
				}
				c.theirs, c.whole, c.ours = append(c.theirs, theirs), append(c.whole, whole), append(c.ours, ours)
			}
		}
		for _, c := range cases {
			theirs, ours := rig.Percentile(c.theirs, 0.5), rig.Percentile(c.ours, 0.5)
			fmt.Printf("| %s | %s | %s | %s | %.1f | %s |\n",
				filepath.Base(dir), c.name, theirs, ours, theirs.Wall.Seconds()/ours.Wall.Seconds(), rig.Percentile(c.whole, 0.5))
		}
	}
}
