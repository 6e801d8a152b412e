package view

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

func printed(t *testing.T, show func(Output)) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	show(Output{file: file, Terminal: true})
	data, _ := os.ReadFile(file.Name())
	return string(data)
}

func TestNoWayOfPrintingLetsTextSteerATerminal(t *testing.T) {
	const hostile = "safe\x1b]0;title\a\x1b[2J\u009b\u202e"
	for name, show := range map[string]func(Output){
		"Line":     func(o Output) { o.Line(hostile) },
		"Verbatim": func(o Output) { o.Verbatim(hostile) },
		"Warning":  func(o Output) { o.Warning(hostile) },
		"Indented": func(o Output) { o.Indented(hostile) },
		"Table":    func(o Output) { o.Table([][]string{{hostile}}) },
		"JSON":     func(o Output) { _ = o.JSON(hostile) },
	} {
		if got := printed(t, show); !strings.Contains(got, "safe") || strings.ContainsAny(got, "\x1b\a\u009b\u202e") {
			t.Errorf("%s printed %q", name, got)
		}
	}
}

func TestATableAlignsWideCharactersAndDropsAnEmptyColumn(t *testing.T) {
	got := printed(t, func(o Output) { o.Table([][]string{{"缓存", "", "done"}, {"a\nb", "", "failed"}}) })
	if want := "缓存  done\na b   failed\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAStepThatHasNotPassedIsAssessed(t *testing.T) {
	for outcome, want := range map[record.Outcome]bool{record.OutcomePassed: false, record.OutcomeBlocked: true} {
		history := summary.StepHistory{Attempts: []summary.Attempt{{Outcome: outcome}}}
		got := printed(t, func(o Output) { Attempts(o, history) })
		if strings.Contains(got, "The step is") != want {
			t.Errorf("%s: got %q", outcome, got)
		}
	}
}
