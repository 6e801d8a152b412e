package plan

import (
	"strings"
	"testing"
)

func TestCreates(t *testing.T) {
	for body, want := range map[string]string{
		"T001 [P] Create the parser in src/parser.py":         "src/parser.py",
		"- Create: `a/b.go`\n- Modify: `a/c.go`":              "a/b.go",
		"**Create** `notes.md`, and create a new file b.txt.": "notes.md b.txt",
		"Files:\n- `web/App.tsx` (new)\n- `web/index.ts`":     "web/App.tsx",
		"Create a Node.js server.":                            "",
		"Create a function that writes `out.json`.":           "",
		"Create a loader for `settings.yaml`.":                "",
		"Do not create `legacy.py`.":                          "",
		"The command must create `report.csv`.":               "",
		"Create `src/<name>.py` for each.":                    "",
		"```\ncreate a.txt\n```":                              "",
	} {
		if got := strings.Join(Step{Body: body}.Creates(), " "); got != want {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
}
