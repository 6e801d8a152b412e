package tree

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/text"
)

// folder is one that is yet to be read, with the rules of the .gitignore files above it.
type folder struct {
	prefix  string
	ignores []ignore
}

// walk lists a plain folder as git would, and stays out of the folders that are skipped whole.
func walk(ctx context.Context, root string, rules rules) ([]string, error) {
	if _, err := os.ReadDir(root); err != nil {
		return nil, err
	}
	var paths []string
	for level := []folder{{}}; len(level) > 0 && ctx.Err() == nil; {
		files, below := make([][]string, len(level)), make([][]folder, len(level))
		parallel.Each(len(level), func(i int) { files[i], below[i] = level[i].read(root, rules) })
		paths, level = append(paths, slices.Concat(files...)...), slices.Concat(below...)
	}
	return paths, ctx.Err()
}

func (f folder) read(root string, rules rules) (files []string, below []folder) {
	dir := root + "/" + f.prefix
	entries, _ := os.ReadDir(dir)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name && e.Type().IsRegular() })
	}
	if f.prefix != "" && (has("CACHEDIR.TAG") || has("pyvenv.cfg")) {
		return nil, nil
	}
	if has(".gitignore") {
		data, _ := os.ReadFile(dir + ".gitignore")
		f.ignores = slices.Concat(f.ignores, parseIgnores(f.prefix, text.Decode(data)))
	}
	for _, e := range entries {
		switch path := f.prefix + e.Name(); {
		case e.Name() == ".git", isIgnored(f.ignores, path, e.IsDir()):
		case !e.IsDir():
			files = append(files, path)
		case rules.skipFolder(f.prefix, e.Name()) == "":
			below = append(below, folder{path + "/", f.ignores})
		}
	}
	return files, below
}

// ignore is one line of a .gitignore.
type ignore struct {
	prefix, pattern                string
	negated, anchored, foldersOnly bool
}

func parseIgnores(prefix, source string) []ignore {
	var ignores []ignore
	for line := range strings.SplitSeq(source, "\n") {
		trimmed := strings.TrimRight(line, " ")
		if strings.HasSuffix(trimmed, `\`) && trimmed != line {
			trimmed += " "
		}
		if trimmed == "" || trimmed[0] == '#' {
			continue
		}
		i := ignore{prefix: prefix}
		trimmed, i.negated = strings.CutPrefix(trimmed, "!")
		trimmed, i.foldersOnly = strings.CutSuffix(trimmed, "/")
		i.anchored = strings.Contains(trimmed, "/")
		// To git a brace is a brace, and "a/**" is what is inside a, but not a itself.
		i.pattern = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(trimmed, "/"))
		if strings.HasSuffix(i.pattern, "/**") {
			i.pattern += "/*"
		}
		if doublestar.ValidatePattern(i.pattern) {
			ignores = append(ignores, i)
		}
	}
	return ignores
}

func isIgnored(ignores []ignore, path string, isFolder bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for _, i := range slices.Backward(ignores) {
		subject := name
		if i.anchored {
			subject = path[len(i.prefix):]
		}
		if (isFolder || !i.foldersOnly) && doublestar.MatchUnvalidated(i.pattern, subject) {
			return !i.negated
		}
	}
	return false
}
