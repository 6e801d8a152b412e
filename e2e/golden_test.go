package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/diff"

	"gatekeeper/internal/cli"
	"gatekeeper/internal/cli/help"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := "testdata/compat/" + name
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if changes := diff.Diff(path, want, "now", []byte(got)); err != nil || changes != nil {
		t.Errorf("%s\nA removed line breaks someone's script. If the change is meant, run `make golden`.", changes)
	}
}

func TestCompatFlags(t *testing.T) {
	var lines []string
	for _, cmd := range help.Commands(cli.Commands()) {
		lines = append(lines, help.Synopsis(cmd))
		for _, option := range help.Flags(cmd) {
			lines = append(lines, cmd.CommandPath()+" "+option.Term)
		}
	}
	slices.Sort(lines)
	golden(t, "flags.txt", strings.Join(lines, "\n")+"\n")
}

func TestCompatOpenAPI(t *testing.T) {
	document, _ := newServer(t, nil).expect(http.StatusOK, "GET /api/openapi.json", nil)
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(document), "", " "); err != nil {
		t.Fatal(err)
	}
	golden(t, "openapi.json", strings.TrimSpace(indented.String())+"\n")
}

// tour is a day with gatekeeper, which reaches every command that prints JSON and then ends. A line
// that starts with a number expects that exit code.
const tour = `
	plan templates
	plan new tidy
	plan draft Passwords --yes
	plan export specs/login/tasks.md
	plan import ../home/Downloads/login.md
	plans
	plan show plan.md
	plan check plan.md
	run plan.md --dry-run
	1 doctor missing.md
	index
	map
	search retry upload
	search --files retry upload
	symbol Store --usages --implementations
	deps src/upload.ts
	deps --cycles
	docs
	memory add Migrations are never edited
	memory list
	memory search migrations
	memory add Tabs are wide
	memory forget 6317e588
	context plan.md
	phase start "Phase 1 - Files"
	checkpoint plan.md --mode executing-plans --notes Begun
	checkpoint show
	phase suspend --reason Lunch
	phase list
	phase resume
	phase end
	3 run plan.md --attempts 2
	1 gates
	status
	runs
	summary
	log
	attempts 2 --diff
	assess
	note Try less
	replan
	reject Too small
	skip
	redo 2
	pause
	rollback 1
	rollback --undo
	skip 2
	3 resume --approve
	approve
	3 resume
	done 3
	verify
	insights
	run specs/login/tasks.md --steps 1
	cancel
	schedule add plan.md --cron @daily --tz UTC
	schedule list
	run plan.md --again --at 3h
	run plan.md --repo .
	queue
	runs --all
	clean --dry-run --older-than 0s
	init`

// tourAgent fails step 2 of the default plan, and leaves step 3 to a person.
const tourAgent = `case $GATEKEEPER_ROLE.$GATEKEEPER_STEP in
implement.2) echo "wrong $GATEKEEPER_ATTEMPT" > step2.txt ;;
implement.3) echo three > step3.txt; echo '{"status": "manual", "summary": "Turn the key."}' > "$GATEKEEPER_REPORT" ;;
assess.*) echo '{"cause": "Too large.", "recommendation": "split", "reason": "Two jobs.", "alternatives": [{"description": "Halve it.", "pros": ["Small"], "cons": ["Slow"]}]}' > "$GATEKEEPER_REPORT" ;;
replan.*) echo '{"outcome": "split", "reason": "Two jobs.", "steps": [{"title": "First", "body": "a"}, {"title": "Second", "body": "b"}]}' > "$GATEKEEPER_REPORT" ;;
*) . "$WORK/agent.sh" ;;
esac`

func TestCompatJSON(t *testing.T) {
	t.Parallel()
	p := sampleProject(t)
	p.write("../gatekeeper-home/config.toml", commandAgent(tourAgent)+findingGate)
	shapes, sampled, root := map[string]bool{}, map[string]bool{}, cli.Commands()
	for line := range strings.Lines(strings.TrimSpace(tour)) {
		args, _ := shellquote.Split(line)
		want := 0
		if _, err := fmt.Sscan(args[0], &want); err == nil {
			args = args[1:]
		}
		var diagnostics bytes.Buffer
		call := p.command("gatekeeper", append(args, "--json")...)
		if args[0] == "gates" {
			call.Dir = p.summary().Workspace
		}
		call.Stderr = &diagnostics
		out, err := call.Output()
		if codeOf(err) != want || len(out) == 0 {
			t.Fatalf("%q: want JSON and exit code %d, got %v\n%s%s", args, want, err, out, &diagnostics)
		}
		cmd, _, _ := root.Find(args)
		name := help.Name(cmd)
		if sampled[name] = true; cmd.Name() == "run" && slices.Contains(args, "--dry-run") {
			name += " --dry-run"
		}
		for values := json.NewDecoder(bytes.NewReader(out)); values.More(); {
			var value any
			if err := values.Decode(&value); err != nil {
				t.Fatalf("%q: %v\n%s", args, err, out)
			}
			addShape(shapes, name+": ", value)
		}
	}
	addShape(shapes, "serve: ", p.firstValue("serve", "--json", "--listen", "127.0.0.1:0"))
	sampled["serve"] = true
	for _, cmd := range help.Commands(root) {
		if cmd.Flags().Lookup("json") != nil && !sampled[help.Name(cmd)] {
			shapes[help.Name(cmd)+": not sampled"] = true
		}
	}
	golden(t, "json.txt", strings.Join(slices.Sorted(maps.Keys(shapes)), "\n")+"\n")
}

// firstValue returns the JSON with which a command that does not end begins.
func (p *project) firstValue(args ...string) (value any) {
	cmd := p.command("gatekeeper", args...)
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		p.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }()
	if err := json.NewDecoder(out).Decode(&value); err != nil {
		p.Fatalf("%q: %v", args, err)
	}
	return value
}

// findingGate fails while a step's file says "wrong", and names the line.
const findingGate = "[[gate]]\nname = 'test'\nrun = \"! grep -sHn wrong step1.txt step2.txt step3.txt step4.txt | sed 's/:wrong/: wrong/' | grep .\"\n"

// addShape notes the path and the type of every leaf of a value.
func addShape(shapes map[string]bool, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			addShape(shapes, path+"."+key, member)
		}
	case []any:
		if len(value) == 0 {
			shapes[path+" array"] = true
		}
		for _, element := range value {
			addShape(shapes, path+"[]", element)
		}
	case float64:
		shapes[path+" number"] = true
	case nil:
		shapes[path+" null"] = true
	default:
		shapes[fmt.Sprintf("%s %T", path, value)] = true
	}
}
