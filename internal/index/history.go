package index

import (
	"context"
	"encoding/binary"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/index/cache"
	"gatekeeper/internal/index/lexical"
	"gatekeeper/internal/index/wire"
)

const (
	historyLength = 3000
	// widestCommit leaves out sweeping changes, whose message says little about any one file.
	widestCommit = 15
	// similarCommits is how many of the best matching commits vote for their files.
	similarCommits = 30
	// oftenChanged is how many commits a file needs for that to count in full.
	oftenChanged = 20
)

// commit has no files if it had too many.
type commit struct {
	id string
	// parents are not kept in the cache.
	parents string
	// terms has those of the message, in order, as four bytes each.
	terms string
	files []string
}

// history is the latest commits that lead to a head. One that cannot be read is empty: search does without.
type history struct {
	head    string
	commits []commit
}

// loadHistory returns the checkout's history, and asks git only about the commits that are not in the cache.
func loadHistory(ctx context.Context, repo *git.Repo, dir string) history {
	path, key := filepath.Join(dir, historyFile), cache.KeyOf(version())
	var saved history
	if data, ok := cache.Load(path, key); ok {
		r := wire.NewReader(data)
		saved.head = r.String()
		saved.commits = wire.List(r, func() commit {
			return commit{id: r.String(), terms: r.String(), files: wire.List(r, r.String)}
		})
	}
	now := saved.catchUp(ctx, repo)
	if now.head == saved.head || now.head == "" {
		return now
	}
	var w wire.Writer
	w.String(now.head)
	wire.PutList(&w, now.commits, func(c *commit) {
		w.String(c.id, c.terms)
		wire.PutList(&w, c.files, func(file *string) { w.String(*file) })
	})
	_ = cache.Save(path, key, w) // Failing only costs the next caller time.
	return now
}

// catchUp returns the history that leads to where a checkout now stands.
func (h history) catchUp(ctx context.Context, repo *git.Repo) history {
	now, err := repo.Head(ctx)
	head := string(now.Commit)
	if err != nil || head == "" {
		return history{}
	}
	if head == h.head {
		return h
	}
	commits, err := historyOf(ctx, repo, head, h.head, h.commits)
	if err != nil {
		return history{}
	}
	return history{head, commits}
}

// historyOf returns the history that leads to head, given that of an earlier one.
func historyOf(ctx context.Context, repo *git.Repo, head, savedHead string, saved []commit) ([]commit, error) {
	known := map[string]commit{}
	if err := readCommits(ctx, repo, []string{head}, known); err != nil {
		return nil, err
	}
	// From one step to the next there is one more commit, and no need to walk the rest.
	if newest := known[head]; savedHead != "" && newest.parents == savedHead {
		return append([]commit{newest}, saved[:min(len(saved), historyLength-1)]...), nil
	}
	for _, c := range saved {
		known[c.id] = c
	}
	listed, err := repo.Run(ctx, "rev-list", "--no-merges", "--max-count="+strconv.Itoa(historyLength), head, "--")
	ids := strings.Fields(listed)
	if missing := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return known[id].id != "" }); err == nil &&
		len(missing) > 0 {
		err = readCommits(ctx, repo, missing, known)
	}
	commits := make([]commit, len(ids))
	for i, id := range ids {
		commits[i] = known[id]
	}
	return commits, err
}

func readCommits(ctx context.Context, repo *git.Repo, ids []string, into map[string]commit) error {
	// Each commit is an empty field, its id and parents, its message, and then its files.
	out, err := repo.WithoutIndex().Feed(ctx, strings.Join(ids, "\n")+"\n",
		"diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--name-only", "--no-renames", "--format=%x00%H %P%x00.%B")
	if err != nil {
		return err
	}
	analyzer := lexical.NewAnalyzer()
	for record := range strings.SplitSeq("\x00"+strings.TrimSuffix(out, "\x00"), "\x00\x00") {
		fields := strings.Split(record, "\x00")
		if len(fields) < 2 {
			continue
		}
		var c commit
		c.id, c.parents, _ = strings.Cut(fields[0], " ")
		if files := fields[2:]; len(files) > 0 && len(files) <= widestCommit {
			files[0] = strings.TrimPrefix(files[0], "\n")
			c.files, c.terms = files, messageTerms(analyzer, fields[1])
		}
		into[c.id] = c
	}
	return nil
}

func messageTerms(analyzer *lexical.Analyzer, message string) string {
	var terms []lexical.Term
	for _, word := range lexical.Words(message[:min(len(message), 2000)]) {
		terms = append(terms, analyzer.Terms(word)...)
	}
	slices.Sort(terms)
	packed, _ := binary.Append(nil, binary.LittleEndian, slices.Compact(terms))
	return string(packed)
}

// scoreHistory favours the files of the commits whose messages are most like the query, and those
// that change often.
func (r *ranking) scoreHistory() {
	commits := r.ix.history.commits
	if len(commits) == 0 {
		return
	}
	positions := map[lexical.Term]int{}
	for i, t := range r.query.terms {
		if t.field == lexical.Body {
			positions[t.Term] = i
		}
	}
	matched, frequency, length := make([][]int, len(commits)), make([]int, len(r.query.terms)), 0
	for i, c := range commits {
		length += len(c.terms)
		for at := 0; at < len(c.terms); at += 4 {
			if term, ok := positions[lexical.Term(binary.LittleEndian.Uint32([]byte(c.terms[at:at+4])))]; ok {
				matched[i] = append(matched[i], term)
				frequency[term]++
			}
		}
	}
	scores := make([]float64, len(commits))
	similar, churn := r.signal(pastCommits), r.signal(changesOften)
	for i, c := range commits {
		for _, term := range matched[i] {
			scores[i] += r.query.terms[term].weight * rarity(frequency[term], len(commits)) *
				saturate(1, 1.2, 0.75, float64(len(c.terms)*len(commits))/float64(length))
		}
		for _, path := range c.files {
			if file, ok := r.ix.position(path); ok {
				churn[file]++
			}
		}
	}
	// A short history has a best match too, but it counts in full only if it has a third of the query.
	convincing := 0.0
	for i, t := range r.query.terms {
		if t.field == lexical.Body && !t.joined {
			convincing += t.weight * rarity(max(1, frequency[i]), len(commits)) * saturate(1, 1.2, 0, 0) / 3
		}
	}
	r.floors[pastCommits], r.floors[changesOften] = convincing, math.Log1p(oftenChanged)
	for _, i := range best(scores, similarCommits) {
		for _, path := range commits[i].files {
			if file, ok := r.ix.position(path); ok {
				similar[file] += scores[i] * scores[i] / math.Sqrt(float64(len(commits[i].files)))
			}
		}
	}
	for file := range similar {
		if churn[file] > 0 {
			similar[file], churn[file] = math.Sqrt(similar[file]), math.Log1p(churn[file])
		}
	}
}
