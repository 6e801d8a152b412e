package plan

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// baseFolder holds plans in gatekeeper's own format, where every "##" is a step.
const baseFolder = ".gatekeeper/plans"

// Folders hold nothing but plans, in any subfolder.
var Folders = []string{baseFolder, "docs/plans", "docs/superpowers/plans", ".claude/plans", ".cursor/plans", "plans"}

// toolFolders hold plans among other documents. Each has the pattern of a plan's name, in lower case.
var toolFolders = []struct{ folder, pattern string }{
	{"specs", "tasks.md"}, {".specify/specs", "tasks.md"}, {".kiro/specs", "tasks.md"}, {"openspec/changes", "tasks.md"},
	{".planning/phases", "*plan.md"}, {".planning/quick", "*plan.md"},
	{".ralph", "*plan.md"}, {".agents/planning", "plan.md"},
}

// jsonPlans are where Ralph and Task Master keep theirs.
var jsonPlans = []string{"prd.json", "scripts/ralph/prd.json", ".taskmaster/tasks/tasks.json"}

var retired = []string{"completed", "done", "archive", "archived", "_archive", ".archive", "node_modules"}

// Discover returns the paths, relative to root, of the files that may be plans: those in
// Folders, those that other tools keep in theirs, and those in the root that are named as plans are.
func Discover(root string) []string {
	checkout := os.DirFS(root)
	var found []string
	search := func(folder, pattern string) {
		_ = fs.WalkDir(checkout, folder, func(name string, entry fs.DirEntry, _ error) error {
			if entry == nil { // One unreadable folder does not hide the others.
				return nil
			}
			base := strings.ToLower(entry.Name())
			if entry.IsDir() && slices.Contains(retired, base) {
				return fs.SkipDir
			}
			if matches, _ := path.Match(pattern, base); matches && !entry.IsDir() && IsMarkdown(name) && base != "readme.md" &&
				base[0] != '.' && !hasSummary(checkout, name) {
				found = append(found, name)
			}
			return nil
		})
	}
	for _, folder := range Folders {
		search(folder, "*")
	}
	for _, tool := range toolFolders {
		search(tool.folder, tool.pattern)
	}
	for _, name := range jsonPlans {
		if _, err := fs.Stat(checkout, name); err == nil {
			found = append(found, name)
		}
	}
	entries, _ := fs.ReadDir(checkout, ".")
	for _, entry := range entries {
		words := wordsOf(Stem(entry.Name()))
		if IsMarkdown(entry.Name()) && (slices.Contains(words, "plan") || slices.Equal(words, []string{"todo"}) || slices.Equal(words, []string{"tasks"})) {
			found = append(found, entry.Name())
		}
	}
	return found
}

// hasSummary reports whether GSD has finished a plan, which it shows by writing a summary beside it.
func hasSummary(checkout fs.FS, name string) bool {
	prefix, ok := strings.CutSuffix(name, "PLAN.md")
	if !ok || !strings.HasPrefix(name, ".planning/") {
		return false
	}
	_, err := fs.Stat(checkout, prefix+"SUMMARY.md")
	return err == nil
}

// IsCompanion reports whether a file is one of the documents that another tool keeps with a plan:
// the rest of the folder of a tasks.md or a GSD plan, or a design named after the plan.
func IsCompanion(planName, file string) bool {
	folder := path.Dir(planName)
	for _, tool := range toolFolders {
		if matches, _ := path.Match(tool.pattern, strings.ToLower(path.Base(planName))); matches &&
			strings.HasPrefix(folder+"/", tool.folder+"/") && folder != "specs" {
			return strings.HasPrefix(file, folder+"/") &&
				(IsMarkdown(file) || strings.HasPrefix(path.Base(file), ".") || path.Base(file) == "spec.json")
		}
	}
	stem := Stem(planName)
	for _, suffix := range []string{"-plan", "-implementation"} {
		stem = strings.TrimSuffix(stem, suffix)
	}
	return path.Base(file) == stem+"-design.md" &&
		(path.Dir(file) == folder || path.Dir(file) == path.Join(folder, "../specs"))
}

// IsMarkdown reports whether a file's name ends as a markdown file's does.
func IsMarkdown(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".md" || extension == ".markdown"
}

// MayBePlan reports whether a file is markdown, or is named as a JSON plan is.
func MayBePlan(name string) bool {
	words := wordsOf(path.Base(name))
	return IsMarkdown(name) || path.Ext(name) == ".json" &&
		(slices.Contains(words, "prd") || slices.Contains(words, "tasks"))
}

// Name returns what runs and commits call the plan at an absolute path: its path from the
// checkout's root, or the absolute one if it is outside.
func Name(root, file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	} else if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
		file = filepath.Join(dir, filepath.Base(file))
	}
	if relative, err := filepath.Rel(root, file); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return file
}

// File is the inverse of Name.
func File(root, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(root, name)
}
