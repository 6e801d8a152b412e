package codebase

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/index"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/text"
)

const (
	auditTimeout = 2 * time.Minute
	// maxAudits keeps a repository with hundreds of packages from taking an hour.
	maxAudits = 20
)

// vulnerability is one advisory about one dependency.
type vulnerability struct{ dependency, version, id, summary, fix string }

// auditor is an ecosystem's own audit tool. None of these runs the project's code or writes to its files.
type auditor struct {
	manifest string
	// command returns nil if the manifest's folder has nothing that the tool can audit.
	command func(dir string) []string
	// read fails unless the output is that of a whole audit.
	read func(output []byte, exitCode int) ([]vulnerability, error)
}

var auditors = []auditor{
	{"go.mod", govulncheck, readGovulncheck},
	{
		"package.json",
		given("package-lock.json", "npm", "audit", "--json", "--package-lock-only", "--fetch-retries=0"), readNpmAudit,
	},
	{"Cargo.toml", given("Cargo.lock", "cargo-audit", "audit", "--json"), readCargoAudit},
	{
		"requirements.txt",
		given("requirements.txt", "pip-audit", "--format=json", "--no-deps", "--disable-pip", "-r", "requirements.txt"),
		readPipAudit,
	},
	{"pyproject.toml", pipAuditOfEnvironment, readPipAudit},
}

func given(file string, argv ...string) func(string) []string {
	return func(dir string) []string {
		if _, err := os.Stat(filepath.Join(dir, file)); err != nil {
			return nil
		}
		return argv
	}
}

func govulncheck(string) []string {
	argv := []string{"govulncheck", "-format=json", "-scan=package"}
	if database := os.Getenv("GOVULNDB"); database != "" {
		argv = append(argv, "-db="+database)
	}
	return append(argv, "./...")
}

// pipAuditOfEnvironment audits what is installed, since resolving a pyproject.toml would run its build.
func pipAuditOfEnvironment(dir string) []string {
	found, _ := filepath.Glob(filepath.Join(dir, ".venv", "lib", "python*", "site-packages"))
	if len(found) == 0 {
		return nil
	}
	return []string{"pip-audit", "--format=json", "--skip-editable", "--path", found[0]}
}

// withAudit adds what the installed audit tools find to the known issues, if that is wanted.
func withAudit(ctx context.Context, ix *index.Index, drafts []draft, wanted bool) []draft {
	i := slices.IndexFunc(drafts, func(d draft) bool { return d.name == KnownIssues })
	if !wanted || i < 0 {
		return drafts
	}
	var manifests []string
	for _, f := range ix.Files() {
		if f.Role != tree.Fixture {
			manifests = append(manifests, f.Path)
		}
	}
	if found := audit(ctx, ix.Root, manifests); found.body != "" {
		drafts[i].facts = slices.Insert(drafts[i].facts, 1, found.block())
	}
	return drafts
}

// audit runs a tool for each manifest among some files, the outermost first. It says which ran, since a tool
// that failed has not shown that there is nothing to find.
func audit(ctx context.Context, root string, files []string) part {
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	var outcomes []string
	var rows [][]string
	for _, file := range files {
		i := slices.IndexFunc(auditors, func(a auditor) bool { return a.manifest == path.Base(file) })
		if i < 0 {
			continue
		}
		dir := filepath.Join(root, path.Dir(file))
		argv := auditors[i].command(dir)
		if argv == nil {
			continue
		}
		if _, err := proc.Find(argv[0], dir); err != nil {
			continue
		}
		if len(outcomes) == maxAudits {
			outcomes = append(outcomes, fmt.Sprintf("Only the first %d manifests were audited.", maxAudits))
			break
		}
		found, err := auditors[i].run(ctx, dir, argv)
		if err != nil {
			outcomes = append(outcomes, fmt.Sprintf("%s could not audit %s: %s", code(argv[0]), code(file), prose(err.Error(), 200)))
			continue
		}
		outcomes = append(outcomes, fmt.Sprintf("%s audited %s, and found %d.", code(argv[0]), code(file), len(found)))
		for _, v := range found {
			rows = append(rows, []string{
				code(v.dependency), code(v.version), code(v.id), prose(v.summary, 160), code(v.fix), code(file),
			})
		}
	}
	listing := table("Dependency|Version|Advisory|Problem|Fixed in|Manifest", rows, 50)
	return part{heading: "Vulnerable dependencies", body: paragraphs(bullets(outcomes, maxAudits+1), listing)}
}

func (a auditor) run(ctx context.Context, dir string, argv []string) ([]vulnerability, error) {
	var output bytes.Buffer
	result, err := proc.Run(ctx, proc.Spec{Argv: argv, Dir: dir, Stdout: &output, Timeout: auditTimeout})
	if err != nil {
		return nil, err
	}
	if result.Ending != proc.Exited {
		return nil, errors.New("it did not finish in " + text.Duration(auditTimeout))
	}
	found, err := a.read(output.Bytes(), result.ExitCode)
	if err != nil {
		// The tool's own words are left out: they can name a registry with its token, and the document is committed.
		return nil, fmt.Errorf("it exited with %d and no report; run it there to see why", result.ExitCode)
	}
	slices.SortFunc(found, func(a, b vulnerability) int {
		return cmp.Or(cmp.Compare(a.dependency, b.dependency), cmp.Compare(a.id, b.id), cmp.Compare(a.version, b.version))
	})
	return slices.Compact(found), nil
}

var errNoReport = errors.New("no report")

func readGovulncheck(output []byte, exitCode int) (found []vulnerability, err error) {
	if exitCode != 0 || len(output) == 0 {
		return nil, errNoReport
	}
	summaries := map[string]string{}
	for stream := json.NewDecoder(bytes.NewReader(output)); ; {
		var message struct {
			OSV     struct{ ID, Summary string }
			Finding struct {
				OSV   string
				Fixed string `json:"fixed_version"`
				Trace []struct{ Module, Version string }
			}
		}
		if err := stream.Decode(&message); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		summaries[message.OSV.ID] = message.OSV.Summary
		if f := message.Finding; len(f.Trace) > 0 {
			found = append(found, vulnerability{f.Trace[0].Module, f.Trace[0].Version, f.OSV, summaries[f.OSV], f.Fixed})
		}
	}
}

func readNpmAudit(output []byte, _ int) (found []vulnerability, err error) {
	var report struct {
		Vulnerabilities map[string]struct{ Via []json.RawMessage }
	}
	if json.Unmarshal(output, &report) != nil || report.Vulnerabilities == nil {
		return nil, errNoReport
	}
	for name, entry := range report.Vulnerabilities {
		for _, via := range entry.Via {
			// The others only name a dependency that has an entry of its own.
			var advisory struct{ Title, URL, Severity, Range string }
			if json.Unmarshal(via, &advisory) == nil {
				summary := advisory.Title + " (" + advisory.Severity + ")"
				found = append(found, vulnerability{name, advisory.Range, path.Base(advisory.URL), summary, ""})
			}
		}
	}
	return found, nil
}

func readCargoAudit(output []byte, _ int) (found []vulnerability, err error) {
	var report struct {
		Vulnerabilities *struct {
			List []struct {
				Advisory struct{ ID, Title string }
				Package  struct{ Name, Version string }
				Versions struct{ Patched []string }
			}
		}
	}
	if json.Unmarshal(output, &report) != nil || report.Vulnerabilities == nil {
		return nil, errNoReport
	}
	for _, v := range report.Vulnerabilities.List {
		fix := strings.Join(v.Versions.Patched, " or ")
		found = append(found, vulnerability{v.Package.Name, v.Package.Version, v.Advisory.ID, v.Advisory.Title, fix})
	}
	return found, nil
}

func readPipAudit(output []byte, _ int) (found []vulnerability, err error) {
	var report struct {
		Dependencies []struct {
			Name, Version string
			Vulns         []struct {
				ID, Description string
				Fixed           []string `json:"fix_versions"`
			}
		}
	}
	if json.Unmarshal(output, &report) != nil || report.Dependencies == nil {
		return nil, errNoReport
	}
	for _, d := range report.Dependencies {
		for _, v := range d.Vulns {
			found = append(found, vulnerability{
				d.Name, d.Version, v.ID, firstSentence(v.Description), strings.Join(v.Fixed, " or "),
			})
		}
	}
	return found, nil
}
