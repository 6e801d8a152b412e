// Command semantic measures search on questions that share no word with their answers: by words
// alone, and by words and meaning with each of some Model2Vec models.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/bench/internal/rig"
	"gatekeeper/internal/config"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/embed"
)

var (
	//go:embed code.txt
	codeQuestions string
	//go:embed memories.txt
	memoryQuestions string
)

type question struct{ answer, text string }

func questionsIn(list string) (all []question) {
	for line := range strings.Lines(list) {
		if answer, text, found := strings.Cut(strings.TrimSpace(line), "\t"); found {
			all = append(all, question{answer, text})
		}
	}
	return all
}

// sharesAWord goes by the stems that search uses, and not by its stop words.
func sharesAWord(question, answer string) bool {
	return len(index.Meaning{}.RankTexts(question, []string{answer})) > 0
}

func main() {
	r := rig.Temporary()
	defer r.Close()
	home, corpus := config.HomeAt(filepath.Join(r.Dir, "home")), filepath.Join(r.Dir, "corpus")
	copyPackages(corpus)
	fmt.Println("| Search | Code: in the first ten | MRR | MRR in the code's own words | Memories: in the first five | MRR |\n|---|--:|--:|--:|--:|--:|")
	for _, model := range append([]string{""}, os.Args[1:]...) {
		label := "Words alone"
		if model != "" {
			label = "With " + filepath.Base(model)
			rig.Check(embed.Install(home.ModelFile(), model, ""))
		}
		ix, err := index.Open(context.Background(), index.Options{Home: home, Dir: corpus})
		rig.Check(err)
		chunks, control := searchCode(ix)
		memories := searchMemories(ix.Meaning())
		fmt.Printf("| %s | %s | %.2f | %.2f | %s | %.2f |\n",
			label, chunks.within(10), chunks.mrr(), control.mrr(), memories.within(5), memories.mrr())
		ix.Close()
	}
}

// copyPackages copies the standard library's packages that hold the answers, without their tests.
func copyPackages(to string) {
	from := filepath.Join(strings.TrimSpace(rig.Run(exec.Command("go", "env", "GOROOT"))), "src")
	for _, q := range questionsIn(codeQuestions) {
		files, err := filepath.Glob(filepath.Join(from, filepath.Dir(q.answer), "*.go"))
		rig.Check(err)
		for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
			source, err := os.ReadFile(file)
			rig.Check(err)
			rig.Write(to, map[string]string{strings.TrimPrefix(file, from): string(source)})
		}
	}
}

// searchCode also asks for each answer by the first words of its comment, which shows what a model costs an
// easy question.
func searchCode(ix *index.Index) (chunks, control places) {
	for _, q := range questionsIn(codeQuestions) {
		found := ix.Symbols(q.answer)
		if len(found) == 0 {
			log.Printf("left out: this version of Go has no %s", q.answer)
			continue
		}
		s := found[0]
		source, err := ix.Excerpt(s.Path, s.FirstLine, s.EndLine)
		rig.Check(err)
		if sharesAWord(q.text, s.Path+"\n"+source.Text) {
			log.Printf("left out: %q shares a word with %s", q.text, q.answer)
			continue
		}
		find := func(query string) int {
			matches, err := ix.Search(index.Query{Text: query, Limit: 50})
			rig.Check(err)
			return slices.IndexFunc(matches, func(m index.Match) bool { return m.Path == s.Path && m.Symbol == s.Qualified() })
		}
		chunks = append(chunks, find(q.text))
		if words := strings.Fields(strings.ReplaceAll(s.Doc, s.Name, "")); len(words) > 0 {
			control = append(control, find(strings.Join(words[:min(len(words), 6)], " ")))
		}
	}
	return chunks, control
}

func searchMemories(meaning index.Meaning) (found places) {
	var memories []string
	all := questionsIn(memoryQuestions)
	for _, q := range all {
		memories = append(memories, q.answer)
	}
	for i, q := range all {
		if sharesAWord(q.text, q.answer) {
			log.Printf("left out: %q shares a word with its memory", q.text)
			continue
		}
		found = append(found, slices.Index(meaning.RankTexts(q.text, memories), i))
	}
	return found
}

// places has where each question's answer came, from 0, or -1 if it did not.
type places []int

func (p places) within(depth int) string {
	hits := slices.DeleteFunc(slices.Clone(p), func(place int) bool { return place < 0 || place >= depth })
	return fmt.Sprintf("%d of %d", len(hits), len(p))
}

func (p places) mrr() (mean float64) {
	for _, place := range p {
		if place >= 0 {
			mean += 1 / float64((place+1)*len(p))
		}
	}
	return mean
}
