package memory

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Considered is how many of the latest memories, or outcomes, a run looks at.
const Considered = 2000

// New returns a memory whose id depends on its words alone, so that none is kept twice.
func New(kind record.MemoryKind, words string) record.Memory {
	words = text.Line(words, 1000)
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
