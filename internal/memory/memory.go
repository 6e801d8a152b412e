package memory

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/index"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Considered is how many of the latest memories, or outcomes, a run looks at.
const Considered = 2000

// BesideCode is how many memories a search of the code also gives.
const BesideCode = 3

// MaxLength bounds a memory, in bytes.
const MaxLength = 1000

// New returns a memory whose id depends on its words alone, so that none is kept twice.
func New(kind record.MemoryKind, words string) record.Memory {
	words = text.Line(words, MaxLength)
	sum := sha256.Sum256([]byte(strings.Join(wordsOf(words), " ")))
	return record.Memory{ID: hex.EncodeToString(sum[:4]), Kind: kind, Text: words, At: time.Now()}
}

// Learned returns the lessons of all a step's reports, and the decisions of the one that was committed.
func Learned(o record.StepOutcome, attempts []*record.Attempt) (learned []record.Memory) {
	add := func(kind record.MemoryKind, all []string) {
		for _, words := range all {
			m := New(kind, words)
			m.Step, m.Files = o.Title, o.Files
			learned = append(learned, m)
		}
	}
	for _, a := range attempts {
		if a.Report == nil {
			continue
		}
		if add(record.MemoryLesson, a.Report.Lessons); a.Outcome == record.OutcomePassed {
			add(record.MemoryDecision, a.Report.Decisions)
		}
	}
	return learned
}

// Rank returns up to limit of the memories that bear on a text, the best first. One also matches by
// the title and the files of the step that it was learned in.
func Rank(meaning index.Meaning, memories []*record.Memory, query string, limit int) (best []*record.Memory) {
	texts := make([]string, len(memories))
	for i, m := range memories {
		texts[i] = m.Text + "\n" + m.Step + "\n" + strings.Join(m.Files, " ")
	}
	ranked := meaning.RankTexts(query, texts)
	for _, i := range ranked[:min(len(ranked), limit)] {
		best = append(best, memories[i])
	}
	return best
}

// Search is Rank with the installed model. If that is missing or damaged, it goes by words alone.
func Search(home config.Home, settings config.Index, memories []*record.Memory, query string, limit int) []*record.Memory {
	meaning, _ := index.OpenMeaning(home, settings)
	defer meaning.Close()
	return Rank(meaning, memories, query, limit)
}
