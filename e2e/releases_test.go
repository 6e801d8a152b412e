package e2e

import (
	"crypto/sha256"
	"database/sql"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	_ "modernc.org/sqlite"
)

var release = flag.String("release", "", "record what this version leaves on disk, under this name")

const (
	releases  = "testdata/compat/releases/"
	storeFile = "gatekeeper-home/gatekeeper.db"
	// apart ends the name of a record whose run was given --worktree.
	apart = "-worktree.txtar"
	// unended follows the name of a file to which the archive has added a final newline.
	unended = " (no final newline)"
)

const releasePlan = `# Four files

## Step 1: One
- [ ] Write step1.txt.

## Step 2: Two
- [ ] Write step2.txt.

## Step 3: Three
- [ ] Write step3.txt.

## Step 4: Four
- [ ] Write step4.txt.
`

// releaseAgent fails step 3 until a later version resumes it. It keeps its briefs beside the repository.
const releaseAgent = `cat > ../brief$GATEKEEPER_STEP; echo $GATEKEEPER_STEP.$GATEKEEPER_ATTEMPT >> ../calls
echo '{"status": "done", "summary": "Wrote the file.", "lessons": ["Files end with a newline."]}' > "$GATEKEEPER_REPORT"
if [ $GATEKEEPER_STEP = 3 -a ! -e ../upgraded ]; then echo wrong $GATEKEEPER_ATTEMPT; else echo right; fi > step$GATEKEEPER_STEP.txt`

// TestCompatReleases opens what each release left on disk: a run with one step committed, one
// skipped, one failed with its work in the tree, and one to do.
func TestCompatReleases(t *testing.T) {
	t.Parallel()
	if *release != "" {
		recordRelease(t, releases+*release+".txtar")
		recordRelease(t, releases+*release+apart, "--worktree")
	}
	records, _ := filepath.Glob(releases + "*.txtar")
	if len(records) == 0 {
		t.Fatal("no release is recorded; run `make golden RELEASE=VERSION`")
	}
	for _, file := range records {
		if strings.HasSuffix(file, apart) {
			t.Run(filepath.Base(file), func(t *testing.T) { resumeReleaseApart(restoreRelease(t, file)) })
			continue
		}
		t.Run(filepath.Base(file), func(t *testing.T) { resumeRelease(restoreRelease(t, file)) })
		t.Run(filepath.Base(file)+" without its store", func(t *testing.T) {
			p := restoreRelease(t, file)
			p.sh("rm ../" + storeFile + " step3.txt")
			p.exits(0, "run", "plan.md")
			p.matches(p.sh("cat ../calls"), `\A2\.1\n3\.1\n4\.1\n\z`)
		})
	}
}

func resumeRelease(p *project) {
	before := p.summary()
	first := strings.TrimSpace(p.sh("git rev-parse HEAD"))
	p.matches(states(p), `^paused completed/1 skipped/0 failed/2 pending/0$`)
	p.matches(p.exits(0, "attempts", "3", "--diff"), `step3.txt:1: wrong 1`, `\+wrong 2`)
	p.matches(p.exits(0, "log"), `Step 1/4 committed as `+first[:8])
	p.matches(p.exits(0, "memory", "list"), `Files end with a newline`)
	p.matches(p.exits(0, "checkpoint", "show"), `Phase 1 - Files`, `executing-plans`, `Begun before the upgrade`,
		`Next step: \d`)
	p.matches(p.exits(0, "phase", "list"), `active +Phase 1 - Files`)

	p.write("mine.txt", "mine")
	finishRelease(p)
	p.matches(p.sh("git status --porcelain -- . :!docs"), `\A\?\? mine.txt\n\z`)
	p.matches(p.sh("git log --format=%H%n%B"), `^`+first+`$`, `^Gatekeeper-Skipped: two-`, `^Gatekeeper-Run: `+before.ID)
	p.matches(p.sh("cat docs/plans/.checkpoint.json"), `Begun before the upgrade`, `Step 4: Four`)
	p.matches(p.exits(0, "verify"), `3 confirmed, 0 different`)
}

func resumeReleaseApart(p *project) {
	p.matches(states(p), `^paused completed/1 skipped/0 failed/2 pending/0$`)
	finishRelease(p, "--merge")
	p.matches(p.sh("git log --format=%s main"), `\AFour\nThree\nOne\nStart\n\z`)
	p.matches(p.exits(0, "clean"), `Removed worktree`, `Removed branch`)
	p.matches(p.sh("git worktree list; git branch"), `\A.*\n\* main\n\z`)
}

// finishRelease resumes the run, which must have its partial work, its note and its count of attempts.
func finishRelease(p *project, flags ...string) {
	before := p.summary()
	p.exits(0, append([]string{"resume"}, flags...)...)
	p.matches(states(p), `^completed completed/1 skipped/0 completed/3 completed/1$`)
	if after := p.summary(); after.ID != before.ID {
		p.Errorf("run %s was continued as %s", before.ID, after.ID)
	}
	p.matches(p.sh("cat ../calls"), `\A3\.3\n4\.1\n\z`)
	p.matches(p.sh("cat $GATEKEEPER_HOME/logs/*/0004/brief.md"), `Write "right" instead`, `step3.txt:1: wrong 2`,
		`(?s)The changes so far.*\+wrong 2`)
}

func states(p *project) string {
	s := p.summary()
	line := string(s.State)
	for _, step := range s.Steps {
		line += fmt.Sprintf(" %s/%d", step.State, step.Attempts)
	}
	return line
}

// placeholders pairs what depends on a project's folder with what stands for it in a record. A
// repository's id is worked out here, since a store of an earlier release has it in this form.
func (p *project) placeholders() [][2]string {
	return [][2]string{{p.work, "{{work}}"}, {fmt.Sprintf("%x", sha256.Sum256([]byte(p.dir)))[:12], "{{repository}}"}}
}

func recordRelease(t *testing.T, file string, flags ...string) {
	p := newProject(t, map[string]string{
		"plan.md": releasePlan, configFile: findingGate + "[run]\nattempts = 2\n[guards]\nprotected = ['LICENSE']\n",
		"../gatekeeper-home/config.toml": commandAgent(releaseAgent) + "timeout = '5m'\n",
	})
	p.exits(0, "phase", "start", "Phase 1 - Files")
	p.exits(0, "checkpoint", "plan.md", "--mode", "executing-plans", "--notes", "Begun before the upgrade")
	p.exits(0, append([]string{"run", "plan.md", "--steps", "1"}, flags...)...)
	p.exits(0, "skip", "2")
	p.exits(3, "resume")
	p.exits(0, "note", `Write "right" instead`)

	files := []txtar.File{
		{Name: "history", Data: []byte(p.sh("git fast-export --all"))}, {Name: "store.sql", Data: []byte(p.dumpStore())},
	}
	for name := range strings.Lines(p.sh(`cd .. && { find repo -name .git -prune -o -type f -print
		find repo/.git/gatekeeper gatekeeper-home/config.toml gatekeeper-home/logs -type f
		[ ! -e gatekeeper-home/worktrees ] || find gatekeeper-home/worktrees -type f ! -name .git; } | sort`)) {
		name = strings.TrimSpace(name)
		body := p.sh("cat ../" + name)
		if body != "" && !strings.HasSuffix(body, "\n") {
			name += unended
		}
		files = append(files, txtar.File{Name: name, Data: []byte(body)})
	}
	record := string(txtar.Format(&txtar.Archive{
		Comment: []byte("A paused run, as one release left it. Written by `make golden RELEASE=VERSION`, and never edited.\n\n"),
		Files:   files,
	}))
	for _, pair := range p.placeholders() {
		record = strings.ReplaceAll(record, pair[0], pair[1])
	}
	home, _ := os.UserHomeDir()
	for _, local := range []string{os.TempDir(), home} {
		if strings.Contains(record, local+"/") {
			t.Fatalf("the record has a path under %s", local)
		}
	}
	if err := os.WriteFile(file, []byte(record), 0o644); err != nil {
		t.Fatal(err)
	}
}

func restoreRelease(t *testing.T, file string) *project {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	p, record := newProject(t, map[string]string{"../upgraded": "", "../calls": ""}), string(data)
	for _, pair := range p.placeholders() {
		record = strings.ReplaceAll(record, pair[1], pair[0])
	}
	p.sh("rm -rf .git && git init --quiet")
	for _, f := range txtar.Parse([]byte(record)).Files {
		name, cut := strings.CutSuffix(f.Name, unended)
		if cut {
			f.Data = f.Data[:len(f.Data)-1]
		}
		p.write("../"+name, string(f.Data))
	}
	p.sh("git fast-import --quiet < ../history && git reset --quiet && find .. -name 'step?.txt' -exec chmod -x {} +")
	// The recorded agent counts its calls beside the checkout.
	p.sh(`printf '[sandbox]\nwrite = ["%s/calls"]\n' "$WORK" >> "$GATEKEEPER_HOME/config.toml"`)
	// A linked worktree is made anew, around the files that were recorded for it.
	p.sh(`for dir in "$GATEKEEPER_HOME"/worktrees/*; do [ -d "$dir" ] || continue
		mv "$dir" ../files; git worktree add --quiet "$dir" gatekeeper/plan; cp -R ../files/. "$dir"; done`)
	if _, err := p.openStore().Exec("PRAGMA journal_mode=WAL;\n" + p.sh("cat ../store.sql")); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *project) openStore() *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(p.work, storeFile))
	if err != nil {
		p.Fatal(err)
	}
	db.SetMaxIdleConns(0) // Nothing holds the file once a statement is over.
	p.Cleanup(func() { _ = db.Close() })
	return db
}

// dumpStore returns the statements that make the store again, whatever its tables are.
func (p *project) dumpStore() string {
	db := p.openStore()
	lines := func(query string) string {
		var joined sql.NullString
		if err := db.QueryRow("SELECT group_concat(line, char(10)) || char(10) FROM (" + query + ")").Scan(&joined); err != nil {
			p.Fatal(err)
		}
		return joined.String
	}
	dump := lines(`SELECT sql || ';' AS line FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%'`)
	for table := range strings.FieldsSeq(lines(`SELECT name AS line FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'`)) {
		var values []string
		for column := range strings.FieldsSeq(lines(`SELECT name AS line FROM pragma_table_info('` + table + `')`)) {
			values = append(values, fmt.Sprintf("quote(%q)", column))
		}
		dump += lines(fmt.Sprintf(`SELECT 'INSERT INTO %s VALUES (' || %s || ');' AS line FROM %[1]s`,
			table, strings.Join(values, " || ', ' || ")))
	}
	return dump
}
