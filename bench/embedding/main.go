// Command embedding checks gatekeeper's token ids and vectors against those of Python's model2vec,
// on the text of some trees, and times them.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/internal/config"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/embed"
)

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: embedding PYTHON MODEL TREE..., where PYTHON has model2vec installed")
	}
	if !agree(os.Args[1], os.Args[2], os.Args[3:]) {
		os.Exit(1)
	}
}

func agree(python, folder string, trees []string) bool {
	r := rig.Temporary()
	defer r.Close()
	var texts []string
	for _, tree := range trees {
		ix, err := index.Open(context.Background(), index.Options{Home: config.HomeAt(r.Dir), Dir: tree, NoSearch: true})
		rig.Check(err)
		for _, f := range ix.Files() {
			whole, err := ix.Excerpt(f.Path, 1, 0)
			rig.Check(err)
			for lines := range slices.Chunk(strings.SplitAfter(whole.Text, "\n"), 80) {
				texts = append(texts, strings.Join(lines, ""))
			}
		}
		ix.Close()
	}
	input, err := json.Marshal(texts)
	rig.Check(err)
	cmd := exec.Command(python, "bench/embedding/reference.py", "encode", folder)
	cmd.Stdin = bytes.NewReader(input)
	_, out := rig.Measure(cmd)
	var expected []struct {
		Text   string
		IDs    []int
		Vector []float64
	}
	rig.Check(json.Unmarshal(out, &expected))

	path := filepath.Join(r.Dir, "model")
	rig.Check(embed.Install(path, folder, ""))
	model, err := embed.Open(path)
	rig.Check(err)
	defer model.Close()
	var took time.Duration
	same, tokens, largest := 0, 0, 0.0
	for _, e := range expected {
		if tokens += len(e.IDs); slices.Equal(model.Tokens(e.Text), e.IDs) {
			same++
		} else {
			fmt.Printf("differs: %.200q\n", e.Text)
		}
		began := time.Now()
		vector := model.Vector(e.Text)
		took += time.Since(began)
		for i, v := range vector {
			largest = max(largest, math.Abs(float64(v)-e.Vector[i]))
		}
	}
	fmt.Printf("%d of %d texts have the same ids (%d tokens); vectors differ by at most %.0e; %.0f texts a second\n",
		same, len(expected), tokens, largest, float64(len(expected))/took.Seconds())
	return same == len(expected) && largest < 1e-3
}
