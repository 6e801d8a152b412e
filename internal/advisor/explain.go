package advisor

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"text/template"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/text"
)

const (
	// documentLimit is how many bytes of a document an agent is sent. It can read the rest in the checkout.
	documentLimit    = 60 << 10
	explanationLimit = 12 << 10
)

//go:embed explain.md
var explainSource string

// Explain is a request to explain one of the codebase documents.
type Explain struct {
	Name, Document string
	// Focus says what a newcomer wants of this document.
	Focus string
	// Complaint says why the last answer to the same request could not be used.
	Complaint  string
	AnswerTool bool
}

// Prompt words the request.
func (e Explain) Prompt() (string, error) {
	var out strings.Builder
	e.Document = text.Ends(e.Document, documentLimit)
	layout := template.Must(template.New("explain").Funcs(template.FuncMap{"fenced": text.Fenced}).Parse(explainSource))
	err := layout.Execute(&out, e)
	return out.String(), err
}

// Explanation is an explainer's answer.
type Explanation struct {
	Explanation string `json:"explanation" jsonschema:"Markdown with no title, which cites code as path:line."`
}

// Check says why an explanation cannot be used, if it cannot.
func (e Explanation) Check() error {
	switch {
	case strings.TrimSpace(text.Clean(e.Explanation)) == "":
		return errors.New("its explanation is empty")
	case len(e.Explanation) > explanationLimit:
		return fmt.Errorf("its explanation is longer than %d KB", explanationLimit>>10)
	}
	return nil
}

// ReadExplanation returns the markdown of the answer at path.
func ReadExplanation(path string) (string, error) {
	var e Explanation
	if found, err := agent.ReadAnswer(path, &e); err != nil {
		return "", err
	} else if !found {
		return "", errors.New("there was none")
	}
	return e.Explanation, e.Check()
}
