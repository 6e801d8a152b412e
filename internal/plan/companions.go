package plan

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Companion is a document that goes with a plan.
type Companion struct{ Name, Text string }

// Companions reads the markdown documents that another tool keeps with a plan, but for other plans
// and their summaries. It follows no link, which could lead to a file that is not meant to be shared.
func Companions(root, name string) ([]Companion, error) {
	checkout := os.DirFS(root)
	var names []string
	for _, pattern := range []string{"*", "*/*", "*/*/*", "../specs/*"} {
		entries, _ := fs.Glob(checkout, path.Join(strings.NewReplacer("[", `\[`, "*", `\*`, "?",
			`\?`).Replace(path.Dir(name)), pattern))
		names = append(names, entries...)
	}
	slices.Sort(names)
	var companions []Companion
	for _, file := range slices.Compact(names) {
		isPlan := file == name || strings.HasSuffix(file, "-PLAN.md") || strings.HasSuffix(file, "SUMMARY.md")
		if isPlan || !IsMarkdown(file) || !IsCompanion(name, file) || Name(root, File(root, file)) != file {
			continue
		}
		source, err := ReadText(File(root, file), file)
		if err != nil {
			return nil, err
		}
		companions = append(companions, Companion{file, source})
	}
	return companions, nil
}
