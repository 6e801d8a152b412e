package plan

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff/lcs"
	"pgregory.net/rapid"

	"gatekeeper/internal/text"
)

func TestAnEditIsSplicedIntoTheAuthorsOwnLines(t *testing.T) {
	const (
		tasks  = "**Files:**\n- Modify: ´a.go´\n- Create: ´b.go´\n\n- [x] Move ´a.go´\n- [x] Test it\n"
		spread = "**File:** ´a.go´\n´´´go\nold()\n´´´\n\nThen this.\n\n**File:** ´b.go´\n´´´go\nnew()\n´´´\n"
		nested = "Do it.\n\n### Done when\n1. It builds\n   - on Linux\n2. It runs\n   well\n"
	)
	addFile := func(name string) func(*Form) { return func(f *Form) { f.Files = append(f.Files, name) } }
	addCriterion := func(f *Form) { f.Criteria = append(f.Criteria, "New") }
	for name, c := range map[string]struct {
		body     string
		alter    func(*Form)
		old, new string
	}{
		"a file above tasks":     {tasks, addFile("go.mod"), "´b.go´\n", "´b.go´\n- ´go.mod´\n"},
		"a file that is a task":  {tasks, func(f *Form) { f.Files = f.Files[1:] }, "- Modify: ´a.go´\n", ""},
		"a box in a done step":   {tasks, addCriterion, "Test it\n", "Test it\n- [x] New\n"},
		"boxes change places":    {"- [x] A\n- [ ] B\n", func(f *Form) { slices.Reverse(f.Criteria) }, "- [x] A\n- [ ] B\n", "- [ ] B\n- [x] A\n"},
		"a word among labels":    {spread, func(f *Form) { f.Text = strings.Replace(f.Text, "new()", "newer()", 1) }, "new()", "newer()"},
		"a nested criterion":     {nested, addCriterion, "   well\n", "   well\n3. New\n"},
		"a wrapped criterion":    {nested, func(f *Form) { f.Criteria[2] = "It walks well" }, "runs", "walks"},
		"a part above a heading": {nested, func(f *Form) { f.Flow.Model = "GPT-5" }, "### Done", "**Model:** GPT-5\n\n### Done"},
		"a bare list":            {"Files: a.go, b.go\n", addFile("c.go"), "b.go", "b.go, c.go"},
		"no extension":           {"Files: a.go\n", addFile("LICENSE"), "a.go\n", "a.go\nFiles: ´LICENSE´\n"},
		"a space in a name":      {"Files: ´a.go´\n", addFile("docs/My Guide.md"), "´a.go´", "´a.go´, ´docs/My Guide.md´"},
		"one file of a line":     {"Files: a.go, b.go (new), c.go\n", func(f *Form) { f.Files = f.Files[1:] }, "a.go, ", ""},
		"a need that is no step": {"Do it.\n", func(f *Form) { f.Text += "\n\nRequires: Node 20" }, "Do it.\n", "Do it.\n\nRequires: Node 20\n"},
		"a value in a table":     {"| a | b |\n|---|---|\n| Effort | S |\n", func(f *Form) { f.Estimate = "2 h" }, "| S |", "| 2 h |"},
		"a part is removed":      {"A.\n\n*Effort:* S\n\nB.\n", func(f *Form) { f.Estimate = "" }, "*Effort:* S\n\n", ""},
		"a gate of two":          {"Gates:\n- ´make a´\n- ´make b´\n", func(f *Form) { f.Gates[0] = "make c" }, "make a", "make c"},
		"a title in brackets":    {"Depends on: none\n", func(f *Form) { f.DependsOn, f.Independent = []int{2}, false }, "none", "Add login - OAuth"},
	} {
		const rest = "\n## Add login (OAuth)\nIt.\n"
		source := markdown("# T\n\n## Add the store\n" + c.body + rest)
		edit := changing(t, source, 1, c.alter)
		got, err := Apply([]byte(source), "plan.md", edit)
		if want := strings.Replace(source, markdown(c.old), markdown(c.new), 1); err != nil || string(got) != want {
			t.Errorf("%s: %v\n got %q\nwant %q", name, err, got, want)
			continue
		}
		if _, forms, _ := Forms(string(got), "plan.md"); fmt.Sprint(forms[0].Files, forms[0].Criteria) != fmt.Sprint(edit.Form.Files, edit.Form.Criteria) {
			t.Errorf("%s: the form came back as %+v", name, forms[0])
		}
	}
}

func TestRetitlingKeepsTheRestOfTheLineAndTheStepsTick(t *testing.T) {
	for source, want := range map[string]string{
		"- [x] **M0 — Old.** Rest <!-- Old. Rest -->\n- [ ] **M1 — B.**\n": "- [x] **M0 — New.** Rest <!-- Old. Rest -->\n- [ ] **M1 — B.**\n",
		"# T\n- [x] Old\n- [ ] Login\n\n## Old\nm\n## Login\nl\n":          "# T\n- [x] New\n- [ ] Login\n\n## New\nm\n## Login\nl\n",
	} {
		edit := changing(t, source, 1, func(f *Form) { f.Title = strings.Replace(f.Title, "Old", "New", 1) })
		if got, err := Apply([]byte(source), "plan.md", edit); err != nil || string(got) != want {
			t.Errorf("%v: got %q, want %q", err, got, want)
		}
	}
}

func TestRemovingTheLastOpenBoxDoesNotFinishAStep(t *testing.T) {
	const source = "## Step 1: A\n- [x] One\n- [ ] Two\n## Step 2: B\nb\n"
	_, err := Apply([]byte(source), "plan.md", changing(t, source, 1, func(f *Form) { f.Criteria = f.Criteria[:1] }))
	if err == nil || !strings.Contains(err.Error(), "counts as done") {
		t.Errorf("got %v", err)
	}
}

// passages are what authors write in a step. Each has words that begin with "zz", and no other has the same.
var passages = []string{
	"Prose zzA.  \nMore zzB.", "**Files:**\n- Modify: ´zzC.go:10-20´ (zzD)\n- ´zzE.go´",
	"Files: zzF.go, zzG.go", "**File:** ´zzH.go´",
	"´´´go\nzzI()\n\n\n// zzJ\n´´´",
	"**Success criteria:**\n- zzK\n  - zzL\n- zzM\n  zzN", "Requires: zzO 20", "<!-- zzP -->",
	"*Effort:* zzQ", "Gate: ´make zzR´", "**Gate:**\n´´´sh\n# zzS\nmake zzT\n´´´",
	"> zzU", "| zzV | b |\n|---|---|\n| c | zzW |",
	"Model: zzX", "When: the zzY logs in",
}

// filledDialects draws a plan of any dialect, with some passages added to one step, and that step's position.
func filledDialects(t *rapid.T) (source string, position int) {
	source = markdown(dialects[rapid.SampledFrom(slices.Sorted(maps.Keys(dialects))).Draw(t, "dialect")].source)
	l, err := layoutOf(source, "plan.md")
	if err != nil {
		t.Fatal(err)
	}
	i := rapid.IntRange(0, len(l.steps)-1).Draw(t, "step")
	b := l.steps[i]
	if slices.ContainsFunc(l.fields, func(f field) bool { return f.line < b.line && b.line < f.end }) {
		t.Skip("under a heading such as Verification, the criteria of a step are read as its text")
	}
	_, indent := l.bodyIndent(b)
	var added []string
	for _, passage := range rapid.SliceOfNDistinct(rapid.SampledFrom(passages), 0, 5, rapid.ID).Draw(t, "passages") {
		added = append(added, "")
		for line := range strings.SplitSeq(markdown(passage), "\n") {
			added = append(added, strings.Repeat(" ", indent)+line)
		}
	}
	filled := strings.Join(slices.Insert(slices.Clone(l.written), l.textEnd(b), added...), "\n")
	if p, err := Parse(filled, "plan.md"); err != nil || len(p.Steps) != len(l.steps) || b.shape == elementBlock {
		return source, i + 1
	}
	return filled, i + 1
}

// alteration is what a user does to one field. It returns the words whose lines may change or go.
type alteration func(f *Form) (touched string)

func last(values []string) string { return strings.Join(values[max(0, len(values)-1):], "") }

func withoutLast(values []string) []string { return values[:max(0, len(values)-1)] }

var alterations = map[string]alteration{
	"retitle":       func(f *Form) string { old := f.Title; f.Title += " anew"; return old },
	"add text":      func(f *Form) string { f.Text += "\n\nTyped."; return "" },
	"change a word": func(f *Form) string { f.Text = strings.Replace(f.Text, "zzI", "typed", 1); return "zzI" },
	"add a file":    func(f *Form) string { old := last(f.Files); f.Files = append(f.Files, "new.go"); return old },
	"remove a file": func(f *Form) string { old := last(f.Files); f.Files = withoutLast(f.Files); return old },
	"add criterion": func(f *Form) string { f.Criteria = append(f.Criteria, "It is typed"); return "" },
	"add a gate":    func(f *Form) string { f.Gates = append(f.Gates, "make typed"); return "" },
	"set estimate":  func(f *Form) string { old := f.Estimate; f.Estimate = "5 min"; return old },
	"set a model":   func(f *Form) string { old := f.Flow.Model; f.Flow.Model = "GPT-5"; return old },
	"need approval": func(f *Form) string { f.Flow.Approval = true; return "" },
	"reword the end": func(f *Form) string {
		old := last(f.Criteria)
		f.Criteria = append(withoutLast(f.Criteria), old+" typed")
		return last(strings.Fields(old))
	},
}

func TestNoEditChangesAByteOutsideItsFieldOrAnyProgress(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source, position := filledDialects(t)
		save := drawFrom(t, savings)
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(alterations))).Draw(t, "alteration")
		before, forms, _ := Forms(source, "plan.md")
		for _, word := range regexp.MustCompile(`zz[A-Z]`).FindAllString(before.Steps[position-1].Body, -1) {
			if !strings.Contains(fmt.Sprint(forms[position-1]), word) {
				t.Fatalf("the form does not show %s of:\n%s", word, source)
			}
		}
		if before.TextOnly() && name != "change a word" {
			return
		}
		want := forms[position-1]
		touched := alterations[name](&want)
		saved, err := Apply([]byte(save(source)), "plan.md", Edit{Action: ChangeStep, Step: position, Form: want})
		if err != nil {
			t.Fatalf("%v in:\n%s", err, source)
		}
		edited := text.Decode(saved)
		if string(saved) != save(edited) {
			t.Fatalf("the file is saved in another way: %q", saved)
		}
		old := strings.Split(source, "\n")
		for _, change := range lcs.DiffLines(old, strings.Split(edited, "\n")) {
			for _, line := range old[change.Start:change.End] {
				isLabel := name == "remove a file" && (strings.TrimSpace(line) == "" || strings.HasSuffix(line, "**Files:**"))
				if !isLabel && (touched == "" || len(locate(line, touched)) == 0) {
					t.Fatalf("%q changed in:\n%s\nwhich became:\n%s", line, source, edited)
				}
			}
		}
		after, forms, _ := Forms(edited, "plan.md")
		for i, step := range after.Steps {
			if step.Done != before.Steps[i].Done {
				t.Fatalf("step %d's progress changed in:\n%s", i+1, edited)
			}
		}
		got := forms[position-1]
		got.Text, want.Text = strings.Join(strings.Fields(got.Text), " "), strings.Join(strings.Fields(want.Text), " ")
		if name == "remove a file" { // A line that says more of the file is in the text too.
			got.Text = want.Text
		}
		if name != "add a file" && fmt.Sprint(got) != fmt.Sprint(tidiedForm(want)) || !slices.Equal(got.Files, want.Files) {
			t.Fatalf("got %+v\nwant %+v\nin:\n%s", got, want, edited)
		}
	})
}

func tidiedForm(f Form) Form {
	f.Criteria = tidied(f.Criteria, nil)
	return f
}
