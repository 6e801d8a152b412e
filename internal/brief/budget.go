package brief

import (
	"fmt"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/index/tokens"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// The parts of a brief. Those that brief.md defines have the names of its templates.
const (
	partRules    = "rules"
	partPlan     = "plan"
	partGates    = "gates"
	partSteps    = "other steps"
	partNamed    = "named files"
	partRelated  = "related files"
	partDocs     = "documents"
	partMemories = "memories"
	partStep     = "step"
	partFeedback = "feedback"
)

// partOrder starts with what all steps share, for prompt caching. Then come the facts, the surest first.
var partOrder = []string{
	partRules, partPlan, partGates, partSteps, partNamed, partRelated, partDocs, partMemories, partStep, partFeedback,
}

const (
	// answerShare of the budget is left for the agent's answer: 16,000 tokens of the default 150,000.
	answerShare = 16.0 / 150
	// margin allows for an agent whose tokenizer makes more of the same text.
	margin = 1.2
)

// Brief is a prompt, with an account of its size.
type Brief struct {
	Text   string `json:"brief"`
	Tokens int    `json:"tokens"`
	// Ceiling is what the budget allows, after the answer's share and the margin.
	Ceiling  int                `json:"ceiling"`
	Parts    []record.BriefPart `json:"parts"`
	Warnings []string           `json:"warnings"`
	// Likely are the files that it names as likely to change, the likeliest first.
	Likely []string `json:"-"`
}

// budget hands out tokens to parts, which ask in order of importance.
type budget struct {
	ceiling, left int
	texts         map[string]string
	parts         map[string]record.BriefPart
	warnings      []string
	likely        []string
}

func newBudget(settings config.Context) *budget {
	ceiling := int(float64(settings.Budget) * (1 - answerShare) / margin)
	return &budget{
		ceiling: ceiling, left: ceiling, texts: map[string]string{},
		parts: map[string]record.BriefPart{}, warnings: []string{},
	}
}

func (b *budget) warn(format string, args ...any) {
	b.warnings = append(b.warnings, fmt.Sprintf(format, args...))
}

// put adds a part whole, whatever is left.
func (b *budget) put(name, body string, cut bool) {
	if body = strings.TrimSpace(body); body != "" {
		body += "\n\n"
	}
	part := record.BriefPart{Name: name, Tokens: tokens.Count(body), Cut: cut}
	b.texts[name], b.parts[name], b.left = body, part, b.left-part.Tokens
}

// squeeze adds a part, without its middle if it is over a limit, and reports whether it was.
func (b *budget) squeeze(name, body string, limit int) (cut bool) {
	fitted := fit(body, limit)
	b.put(name, fitted, fitted != body)
	return fitted != body
}

// fit returns the start and the end of a text, within a number of tokens.
func fit(body string, limit int) string {
	const useless = 40
	for size, fitted := len(body), body; ; fitted = text.Ends(body, size) {
		if len(fitted)+2 <= limit {
			return fitted
		}
		count := tokens.Count(fitted) + 2
		if count <= limit {
			return fitted
		}
		if size = int(0.95 * float64(size) * float64(limit) / float64(count)); limit < useless || size < useless {
			return ""
		}
	}
}

// section gathers a part's items for as long as they fit.
type section struct {
	heading string
	left    int
	items   strings.Builder
	cut     bool
}

func newSection(heading string, limit int) *section {
	return &section{heading: heading + "\n", left: limit - tokens.Count(heading) - 4}
}

// add takes the first of some forms of an item that fits, and reports which, or -1.
func (s *section) add(forms ...string) int {
	for i, form := range forms {
		// No token is much longer than this, so a far longer text need not be counted.
		if len(form) > 16*s.left {
			continue
		}
		if count := tokens.Count(form) + 1; count <= s.left {
			s.items.WriteString("\n" + form + "\n")
			s.left, s.cut = s.left-count, s.cut || i > 0
			return i
		}
	}
	s.cut = true
	return -1
}

func (b *budget) putSection(name string, s *section) {
	if s.items.Len() == 0 {
		s.heading = ""
	}
	b.put(name, s.heading+s.items.String(), s.cut)
}

func (b *budget) finish() Brief {
	out := Brief{Ceiling: b.ceiling, Tokens: b.ceiling - b.left, Warnings: b.warnings, Likely: b.likely}
	for _, name := range partOrder {
		if part := b.parts[name]; part.Tokens > 0 || part.Cut {
			out.Text, out.Parts = out.Text+b.texts[name], append(out.Parts, part)
		}
	}
	out.Text = strings.TrimSuffix(out.Text, "\n")
	return out
}
