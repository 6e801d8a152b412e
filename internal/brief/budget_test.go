package brief

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatekeeper/internal/config"
	"gatekeeper/internal/index/tokens"
	"gatekeeper/internal/memory"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
)

func TestEveryBudgetIsKeptAndTheStepIsWhole(t *testing.T) {
	dir := t.TempDir()
	for i := range 12 {
		var source strings.Builder
		for j := range 1 << (i % 10) {
			fmt.Fprintf(&source, "def invoice_%d_%d(total):\n    return total + %d\n", i, j, j)
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint("f", i, ".py")), []byte(source.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	body := "Files: `f1.py`, `f9.py`\n\n" + strings.Repeat("Total the invoice. ", 100) + "LAST-WORD"
	p, err := plan.Parse("# T\n"+strings.Repeat("Shared words.\n", 400)+"## Step 1: A\n"+body, "plan.md")
	if err != nil {
		t.Fatal(err)
	}
	step, settings := &record.Step{Position: 1, Title: "A"}, config.Defaults()
	in := Input{
		Plan:     p,
		Steps:    []*record.Step{step},
		Step:     step,
		Settings: settings.Context,
		Diff:     strings.Repeat("+a changed line\n", 500),
		Memories: []*record.Memory{new(memory.New(record.MemoryNote, "Invoices are in cents."))},
	}
	source := Source{Home: config.HomeAt(t.TempDir()), Dir: dir, Settings: &settings.Index}
	for budget := 1000; budget < 200_000; budget += budget / 3 {
		in.Settings.Budget = budget
		b, err := Write(t.Context(), in, source)
		if err != nil {
			t.Fatal(err)
		}
		warnings := strings.Join(b.Warnings, "\n")
		over, warned := tokens.Count(b.Text) > b.Ceiling, strings.Contains(warnings, "never cut")
		if !strings.Contains(b.Text, body) || over != warned || strings.Contains(warnings, "index could not") {
			t.Errorf("with %d: %d tokens of %d, and the warnings %q", budget, tokens.Count(b.Text), b.Ceiling, warnings)
		}
		_, long, _ := strings.Cut(b.Text, "## f9.py")
		long, _, _ = strings.Cut(long, "\n# ")
		if quoted := strings.Contains(long, "return total"); quoted == strings.Contains(warnings, "f9.py") {
			t.Errorf("with %d: the named file is quoted (%t), and the warnings are %q", budget, quoted, warnings)
		}
	}
}
