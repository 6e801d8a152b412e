package record

import (
	"slices"
	"strings"
)

// Proof says whether a test notices a step's change. It is empty where proof was not looked for.
type Proof string

// The kinds of proof.
const (
	Proven    Proof = "proven"
	Unproven  Proof = "unproven"
	NotNeeded Proof = "not-needed"
)

// Doubt is one reason for one of a step's flags, such as the place of a stub.
type Doubt struct {
	Flag   Flag   `json:"flag"`
	Detail string `json:"detail"`
}

// Evidence is what the checks learned of some work, beyond whether it passes.
type Evidence struct {
	Proof Proof `json:"proof,omitempty"`
	// ProvenBy names a few of the tests that notice the change.
	ProvenBy []string `json:"proven_by,omitempty"`
	Doubts   []Doubt  `json:"doubts,omitempty"`
}

// maxDetails is how many reasons are kept for each flag.
const maxDetails = 20

// Doubt adds a reason for a flag.
func (e *Evidence) Doubt(flag Flag, detail string) {
	doubt := Doubt{flag, detail}
	if len(e.Details(flag)) < maxDetails && !slices.Contains(e.Doubts, doubt) {
		e.Doubts = append(e.Doubts, doubt)
	}
}

// Details returns the reasons for a flag.
func (e Evidence) Details(flag Flag) (details []string) {
	for _, doubt := range e.Doubts {
		if doubt.Flag == flag {
			details = append(details, doubt.Detail)
		}
	}
	return details
}

// Doubted returns the flags that it has reasons for.
func (e Evidence) Doubted() (flags []Flag) {
	for _, doubt := range e.Doubts {
		if !slices.Contains(flags, doubt.Flag) {
			flags = append(flags, doubt.Flag)
		}
	}
	return flags
}

// Explain returns a flag and its first reasons, as the end of a sentence about the step.
func (e Evidence) Explain(flag Flag) string {
	const most = 3
	details := e.Details(flag)
	if len(details) == 0 {
		return flag.Phrase()
	}
	if len(details) > most {
		details = append(details[:most:most], "and more")
	}
	phrase, _, _ := strings.Cut(flag.Phrase(), ":")
	return phrase + ": " + strings.TrimSuffix(strings.Join(details, "; "), ".")
}

// DeclaredChange is a report's account of an old test or check that the attempt changed on purpose.
type DeclaredChange struct {
	Name   string `json:"name" jsonschema:"The name of the test, or the path of the file."`
	Reason string `json:"reason" jsonschema:"Why the step calls for the change."`
}
