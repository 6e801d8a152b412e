package plan

import (
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"gatekeeper/internal/text"
)

// plans draws a plan in one of several dialects, with a numbered word on each line of its text.
var plans = rapid.Custom(func(t *rapid.T) string {
	form := rapid.SampledFrom([]string{
		"## Step %[1]d: %[2]s\n\n%[4]s\n- [%[3]s] a\n",
		"## Phase %[1]d: P\n\n%[4]s\n\n### Task %[1]d: %[2]s\n\n- [%[3]s] a\n",
		"- [%[3]s] T00%[1]d %[2]s\n  - %[4]s\n",
		"- [ ] %[1]d. %[4]s\n- [%[3]s] %[1]d.1 %[2]s\n", "- [%[3]s] %[2]s\n\n%[4]s %[1]d\n",
		"## %[1]d. Add %[2]s\n\n%[4]s\n- [%[3]s] a\n",
	}).Draw(t, "form")
	source := "# Title\n\nword0\n\n"
	for i := range rapid.IntRange(2, 6).Draw(t, "steps") {
		source += fmt.Sprintf(form, i+1, rapid.SampledFrom([]string{"Login page", "模型 é", "Tests 🎉"}).Draw(t, "title"),
			rapid.SampledFrom([]string{" ", "x"}).Draw(t, "box"), fmt.Sprint("word", i+1))
		source += rapid.SampledFrom([]string{"\n", "\n```md\n## Step 9: no\n- [ ] no\n```\n\n", "\n<!--\n- [ ] no\n-->\n\n"}).Draw(t, "noise")
	}
	return source + "## Notes\n\nword9\n"
})

func utf16In(order binary.AppendByteOrder) func(string) string {
	return func(s string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
}

func replacing(pattern, with string) func(string) string {
	re := regexp.MustCompile(pattern)
	return func(s string) string { return re.ReplaceAllString(s, with) }
}

var typings = map[string]func(string) string{
	"plain":           strings.Clone,
	"capitals":        strings.ToUpper,
	"no-break spaces": replacing(" ", "\u00a0"),
	"blank lines":     replacing("\n", "\n\n"),
	"full width": strings.NewReplacer(":", "：", "1", "１", "[", "［", "]", "］", "x", "ｘ", "#", "＃", " ",
		"\u3000").Replace,
	"closing hashes":  replacing(`(?m)^(#+) (.*)$`, "$1 $2 $1"),
	"underlined":      replacing(`(?m)^## (.*)$`, "$1\n-------"),
	"trailing spaces": replacing("\n", " \n"),
}

var savings = map[string]func(string) string{
	"LF":       strings.Clone,
	"CRLF":     replacing("\n", "\r\n"),
	"CR":       replacing("\n", "\r"),
	"BOM":      func(s string) string { return "\ufeff" + s },
	"UTF-16LE": utf16In(binary.LittleEndian),
	"UTF-16BE": utf16In(binary.BigEndian),
}

func drawFrom(t *rapid.T, changes map[string]func(string) string) func(string) string {
	return changes[rapid.SampledFrom(slices.Sorted(maps.Keys(changes))).Draw(t, "change")]
}

func TestStepsDoNotDependOnHowAPlanWasTypedOrSaved(t *testing.T) {
	essence := func(p *Plan) (steps []string) {
		for _, step := range p.Steps {
			steps = append(steps, fmt.Sprint(fold(step.Title), step.Done))
		}
		return steps
	}
	rapid.Check(t, func(t *rapid.T) {
		source := plans.Draw(t, "plan")
		variant := text.Decode([]byte(drawFrom(t, savings)(drawFrom(t, typings)(source))))
		if got, want := essence(mustParse(t, variant)), essence(mustParse(t, source)); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q, from:\n%s", got, want, variant)
		}
	})
}

func TestNoTextIsDropped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := plans.Draw(t, "plan")
		p := mustParse(t, source)
		kept := p.Context
		for _, step := range p.Steps {
			kept += step.Body
			for _, group := range step.Groups {
				kept += group.Text
			}
		}
		for _, word := range regexp.MustCompile(`word\d`).FindAllString(source, -1) {
			if !strings.Contains(kept, word) {
				t.Fatalf("%s reaches no brief", word)
			}
		}
	})
}

func TestTickChangesOnlyTheStepsBoxes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typed, save := drawFrom(t, typings)(plans.Draw(t, "plan")), drawFrom(t, savings)
		before := mustParse(t, typed)
		chosen := rapid.SampledFrom(before.Steps).Draw(t, "step")
		want := strings.Split(typed, "\n")
		if !chosen.Done {
			line := chosen.boxes[0].line
			want[line] = replacing(`([\[［])\pZ`, "${1}x")(want[line])
		}
		ticked := Tick([]byte(save(typed)), "plan.md", chosen.ID)
		if string(ticked) != save(strings.Join(want, "\n")) {
			t.Fatalf("got %q", ticked)
		}
		for i, step := range mustParse(t, text.Decode(ticked)).Steps {
			if old := before.Steps[i]; step.ID != old.ID || step.Done != (old.Done || old.ID == chosen.ID) {
				t.Fatalf("%+v became %+v", old, step)
			}
		}
	})
}

func TestTickReachesTheIndexAndKeepsInvalidBytes(t *testing.T) {
	const source = "- [%s] Step 1: A\r\n- [ ] Step 2: B\n## Step 1: a[ ] \xe9 [%[1]s]\r- [%s] caf\xe9 [ ]\n```\n- [ ] no\n```\n## Step 2: B\n- [ ] b"
	file := []byte(fmt.Sprintf(source, " ", "-"))
	id := mustParse(t, text.Decode(file)).Steps[0].ID
	if got := Tick(file, "plan.md", id); string(got) != fmt.Sprintf(source, "x", "x") {
		t.Errorf("got %q", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("---\na: b\n---\n# T\n## Step 1: A\n```\n## B\n```\nC\n---\n<!-- x -->\n## A\n## A\nGate: `a`\nDepends on: 1-2\n")
	f.Add("A\nB\n---\n[a]: b\nC\n---\n## Validation commands\n```sh\ncd a\nb\n```\n")
	for _, c := range dialects {
		f.Add(markdown(c.source))
	}
	f.Fuzz(func(t *testing.T, file string) {
		p, err := Parse(text.Decode([]byte(file)), "plan.md")
		if err != nil {
			return
		}
		for i, step := range p.Steps {
			if i > 0 && step.Line <= p.Steps[i-1].Line {
				t.Fatalf("step %d is out of order", i+1)
			}
			if got := p.Find(p.Reference(i + 1)); !slices.Equal(got, []int{i + 1}) {
				t.Fatalf("%q finds %v, not step %d", p.Reference(i+1), got, i+1)
			}
		}
		ticked, err := Parse(text.Decode(Tick([]byte(file), "plan.md", p.IDs()...)), "plan.md")
		if err != nil || !slices.Equal(ticked.IDs(), p.IDs()) {
			t.Fatalf("ticking changed the steps from %q to %+v: %v", p.IDs(), ticked, err)
		}
	})
}
