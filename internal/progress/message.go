// Package progress writes a plan's progress into commit messages and reads it back, so that git
// alone says which steps are done.
package progress

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

const (
	keyPrefix    = "Gatekeeper-"
	keyPlan      = keyPrefix + "Plan"
	keyTitle     = keyPrefix + "Title"
	keyMovedFrom = keyPrefix + "Moved-From"
	keyStep      = keyPrefix + "Step"
	keyText      = keyPrefix + "Text"
	keyRun       = keyPrefix + "Run"
	keyAgain     = keyPrefix + "Again"
	keyFlag      = keyPrefix + "Flag"
	keyProof     = keyPrefix + "Proof"
	keyProvenBy  = keyPrefix + "Proven-By"
	keyDoubt     = keyPrefix + "Doubt"
	keyPassed    = keyPrefix + "Passed"
	keyTolerated = keyPrefix + "Tolerated"
	keyChecked   = keyPrefix + "Checked"
	keyReviewed  = keyPrefix + "Reviewed"
	keyRevised   = keyPrefix + "Revised"
	keyOwed      = keyPrefix + "Owed"
	keyOwedFile  = keyPrefix + "Owed-File"
)

var markKeys = map[record.MarkKind]string{
	record.MarkSkipped:   keyPrefix + "Skipped",
	record.MarkConfirmed: keyPrefix + "Confirmed",
	record.MarkReopened:  keyPrefix + "Reopened",
	record.MarkFailed:    keyPrefix + "Failed",
}

// Trailers are what one commit says about a plan.
type Trailers struct {
	Plan, MovedFrom, Title string
	RunID                  string
	Again                  bool
	// StepID is empty in a commit that only carries Marks.
	StepID string
	// Text is the digest by which the step is known if it is given a new title.
	Text  string
	Flags []record.Flag
	record.Evidence
	Marks []record.Mark
	// Passed and Tolerated name the gates that let the commit's tree through.
	Passed, Tolerated []string
	// Checked are the plan's commands that passed.
	Checked  []string
	Reviewed bool
	// Debt is all that the tree owes, whichever step added it.
	Debt record.Debt
	// Folded has long values go on in further lines, as git allows, for a project that limits their length.
	Folded bool
}

// RecordGates adds the verdict on the commit's tree. Hooks and guards are left out: they cannot be replayed.
func (t *Trailers) RecordGates(results []record.GateResult, debt record.Debt) {
	t.Debt = debt
	for _, result := range results {
		switch {
		case result.Kind.BuiltIn():
			t.Reviewed = t.Reviewed || result.Kind == record.GateReview
		case result.FromPlan:
			if result.Status == record.GatePassed {
				t.Checked = append(t.Checked, text.Line(result.Run, 200))
			}
		case result.Status == record.GatePassed:
			t.Passed = append(t.Passed, result.Name)
		case result.Status == record.GateTolerated:
			t.Tolerated = append(t.Tolerated, result.Name)
		}
	}
}

// listKeys are the keys that can repeat, in the order of lists.
var listKeys = []string{keyProvenBy, keyPassed, keyTolerated, keyChecked, keyOwed, keyOwedFile}

func (t *Trailers) lists() []*[]string {
	return []*[]string{&t.ProvenBy, &t.Passed, &t.Tolerated, &t.Checked, &t.Debt.Tests, &t.Debt.Files}
}

// TrailersOf returns the trailers of a run's next commit, less the step's own.
func TrailersOf(run *record.Run) Trailers {
	return Trailers{
		Plan: planKey(run.Plan), Title: Subject(run.Title),
		RunID: run.ID, Again: run.Again, Marks: run.Marks, Debt: run.Debt,
	}
}

// Moving returns the trailers of a commit that moves the plan.
func (t Trailers) Moving(to string) Trailers {
	t.Plan, t.MovedFrom = planKey(to), t.Plan
	return t
}

// planKey keeps the folders of a plan outside the checkout out of the history.
func planKey(name string) string {
	if !filepath.IsAbs(name) {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s@%x", filepath.Base(name), sum[:4])
}

func (t Trailers) lines() []string {
	var lines []string
	add := func(key, value string) {
		if value != text.Line(value, len(value)+1) || strings.HasPrefix(value, `"`) || value != defuse(value) {
			value = strings.ReplaceAll(strconv.Quote(value), ":", `\x3a`)
		}
		if value != "" {
			lines = append(lines, t.fold(key+": ", value)...)
		}
	}
	add(keyPlan, t.Plan)
	add(keyStep, t.StepID)
	add(keyRun, t.RunID)
	add(keyTitle, t.Title)
	add(keyText, t.Text)
	add(keyMovedFrom, t.MovedFrom)
	if t.Again {
		add(keyAgain, "true")
	}
	for _, flag := range t.Flags {
		add(keyFlag, string(flag))
	}
	for _, doubt := range t.Doubts {
		add(keyDoubt, text.Line(string(doubt.Flag)+" "+defuse(doubt.Detail), 500))
	}
	add(keyProof, string(t.Proof))
	for _, mark := range t.Marks {
		if add(markKeys[mark.Kind], mark.StepID); mark.Revision != nil {
			data, _ := json.Marshal(mark.Revision)
			add(keyRevised, string(data))
		}
	}
	for i, list := range t.lists() {
		for _, value := range *list {
			add(listKeys[i], value)
		}
	}
	if t.Reviewed {
		add(keyReviewed, "true")
	}
	return lines
}

// foldWidth is commitlint's usual limit.
const foldWidth = 100

// fold returns a trailer's lines. It breaks a value only at a single space, so that unfold restores it.
func (t Trailers) fold(key, value string) (lines []string) {
	line := key
	for i, word := range strings.Split(value, " ") {
		switch {
		case i == 0:
			line += word
		case t.Folded && len(line)+len(word) >= foldWidth && word != "" && !strings.HasSuffix(line, " "):
			lines, line = append(lines, line), " "+word
		default:
			line += " " + word
		}
	}
	return append(lines, line)
}

// unfold joins to each of gatekeeper's trailers the lines after it that are indented by one more space.
func unfold(message string) string {
	var lines []string
	indent := -1 // Of the trailer that the last line belongs to.
	for line := range strings.SplitSeq(message, "\n") {
		content := strings.TrimLeft(line, " ")
		depth := len(line) - len(content)
		switch {
		case strings.HasPrefix(content, keyPrefix) && anyTrailer.MatchString(content):
			indent = depth
		case indent >= 0 && depth == indent+1 && content != "":
			lines[len(lines)-1] += " " + content
			continue
		default:
			indent = -1
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func parseTrailers(paragraph string) Trailers {
	var t Trailers
	paragraph = unfold(paragraph)
	single := map[string]*string{
		keyPlan: &t.Plan, keyStep: &t.StepID, keyRun: &t.RunID, keyTitle: &t.Title, keyMovedFrom: &t.MovedFrom,
	}
	single[keyProof], single[keyText] = (*string)(&t.Proof), &t.Text
	for line := range strings.SplitSeq(paragraph, "\n") {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if unquoted, err := strconv.Unquote(value); err == nil && strings.HasPrefix(value, `"`) {
			value = unquoted
		}
		if field, known := single[key]; known {
			*field = value
		}
		t.Again, t.Reviewed = t.Again || key == keyAgain, t.Reviewed || key == keyReviewed
		if i := slices.Index(listKeys, key); i >= 0 {
			*t.lists()[i] = append(*t.lists()[i], value)
		}
		if key == keyFlag {
			t.Flags = append(t.Flags, record.Flag(value))
		}
		if flag, detail, _ := strings.Cut(value, " "); key == keyDoubt {
			t.Doubt(record.Flag(flag), detail)
		}
		if revision := new(record.Revision); key == keyRevised && json.Unmarshal([]byte(value), revision) == nil &&
			len(revision.Steps) > 0 {
			t.Marks = append(t.Marks, record.Mark{Kind: record.MarkRevised, Revision: revision})
		}
		for kind, markKey := range markKeys {
			if key == markKey {
				t.Marks = append(t.Marks, record.Mark{Kind: kind, StepID: value})
			}
		}
	}
	return t
}

var (
	trailerLike = regexp.MustCompile(`(?i)(gatekeeper)-([\w-]+\s*:)`)
	// gitSyntax starts lines that git would take for a comment or for the end of the message.
	gitSyntax = regexp.MustCompile(`(?m)^(#|---)`)
)

// defuse makes text from a plan or an agent unable to pass for one of gatekeeper's trailers.
func defuse(s string) string { return trailerLike.ReplaceAllString(s, "$1 $2") }

// Subject turns any text into the first line of a commit message.
func Subject(s string) string { return defuse(text.Line(s, 200)) }

// Message builds a commit message from untrusted text and trusted trailers.
func Message(subject, body string, t Trailers) string {
	body = gitSyntax.ReplaceAllString(defuse(strings.TrimSpace(text.Clean(body))), " $1")
	parts := slices.DeleteFunc([]string{Subject(subject), body, strings.Join(t.lines(), "\n")}, func(s string) bool {
		return s == ""
	})
	return strings.Join(parts, "\n\n") + "\n"
}

var anyTrailer = regexp.MustCompile(`^[\w-]+: `)

// Reseal returns a message that a hook has edited, with the original's trailers as its last
// paragraph. Trailers that the hook added join them.
func Reseal(original, edited string, t Trailers) string {
	var body, added []string
	originalLines := strings.Split(original, "\n")
	for i, line := range strings.Split(strings.TrimSpace(unfold(edited)), "\n") {
		switch {
		case strings.HasPrefix(strings.TrimSpace(line), keyPrefix):
		case i > 0 && anyTrailer.MatchString(line) && !slices.Contains(originalLines, line):
			added = append(added, line)
		default:
			body = append(body, line)
		}
	}
	prose := cmp.Or(strings.TrimSpace(strings.Join(body, "\n")), originalLines[0])
	return prose + "\n\n" + strings.Join(append(t.lines(), added...), "\n") + "\n"
}
