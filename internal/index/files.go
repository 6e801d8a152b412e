package index

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tokens"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/text"
)

// File is one that is indexed.
type File struct {
	Path     string          `json:"path"`
	Language syntax.Language `json:"language"`
	Role     tree.Role       `json:"role"`
	Size     int             `json:"size"`
	Modified time.Time       `json:"modified"`
	Symbols  int             `json:"symbol_count"`
}

func (f file) describe() File {
	return File{f.Path, f.language(), f.role, f.Size, time.Unix(0, int64(f.Modified)).UTC(), f.symbols()}
}

// Files returns every indexed file, in order of path.
func (ix *Index) Files() []File {
	files := make([]File, len(ix.files))
	for i, f := range ix.files {
		files[i] = f.describe()
	}
	return files
}

// FilesWhere is Files, for those that are wanted. It costs little for each of the others.
func (ix *Index) FilesWhere(wanted func(path string, role tree.Role) bool) (files []File) {
	for _, f := range ix.files {
		if wanted(f.Path, f.role) {
			files = append(files, f.describe())
		}
	}
	return files
}

// NotIndexedError is the answer about a path that the index does not hold.
type NotIndexedError struct {
	Path string
	// Skip is why it was left out. It is empty for a file that is missing or ignored.
	Skip tree.Skip
	// Similar has the indexed files of the same name.
	Similar []string
}

func (e *NotIndexedError) Error() string {
	switch {
	case e.Skip == tree.Excluded:
		return e.Path + " is not indexed: it is excluded; see index.include and index.exclude in the config"
	case e.Skip == tree.Oversized:
		return e.Path + " is not indexed: it is larger than index.max_file_mb"
	case e.Skip != "":
		return fmt.Sprintf("%s is not indexed: it was skipped (%s)", e.Path, e.Skip)
	case e.Similar != nil:
		return fmt.Sprintf("there is no indexed file %s; did you mean %s?", e.Path, text.Paths(e.Similar))
	}
	return fmt.Sprintf("there is no indexed file %s: it does not exist, is a folder, is ignored, or is outside the tree",
		e.Path)
}

func (ix *Index) position(name string) (int, bool) {
	return slices.BinarySearchFunc(ix.files, name, func(f file, name string) int { return strings.Compare(f.Path, name) })
}

func (ix *Index) find(name string) (int, error) {
	name = path.Clean(name)
	if i, ok := ix.position(name); ok {
		return i, nil
	}
	missing := &NotIndexedError{Path: name}
	for _, e := range ix.entries {
		if e.Path == name {
			missing.Skip = e.Skip
		} else if e.Skip == "" && path.Base(e.Path) == path.Base(name) {
			missing.Similar = append(missing.Similar, e.Path)
		}
	}
	return 0, missing
}

// File returns one file, or a *NotIndexedError.
func (ix *Index) File(name string) (File, error) {
	i, err := ix.find(name)
	if err != nil {
		return File{}, err
	}
	return ix.files[i].describe(), nil
}

// Excerpt is some lines of a file.
type Excerpt struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
	Text    string `json:"text"`
}

// Tokens counts the excerpt's text.
func (e Excerpt) Tokens() int { return tokens.Count(e.Text) }

// Excerpt returns the lines of an indexed file from first to last, or as many of them as there are.
// A last of 0 is the file's end. Since only indexed files are read, nothing that is ignored, secret
// or outside the tree can be had from it.
func (ix *Index) Excerpt(name string, first, last int) (Excerpt, error) {
	i, err := ix.find(name)
	if err != nil {
		return Excerpt{}, err
	}
	lines, err := ix.lines(i)
	if err == nil && first > max(1, len(lines)) {
		err = fmt.Errorf("%s has only %s", ix.files[i].Path, text.Count(len(lines), "line"))
	}
	return excerpt(ix.files[i].Path, lines, first, cmp.Or(last, len(lines))), err
}

func (ix *Index) lines(file int) ([]string, error) {
	data, err := ix.reader.Read(ix.files[file].Path)
	return splitLines(text.Decode(data)), err
}

// excerpt allows for a file that has grown shorter since it was indexed.
func excerpt(name string, lines []string, first, last int) Excerpt {
	last = max(0, min(last, len(lines)))
	first = min(max(first, 1), last+1)
	return Excerpt{name, first, last, strings.Join(lines[first-1:last], "\n")}
}

// Summary is what the index holds.
type Summary struct {
	Root    string `json:"root"`
	Files   int    `json:"files"`
	Symbols int    `json:"symbols"`
	Chunks  int    `json:"chunks"`
	Words   int    `json:"words"`
	// Parsed counts the files whose content was new to the cache when it was opened.
	Parsed    int                     `json:"parsed"`
	Languages map[syntax.Language]int `json:"languages"`
	Skipped   map[tree.Skip]int       `json:"skipped"`
	Model     string                  `json:"model"`
}

// Summary counts what the index holds, which takes no time.
func (ix *Index) Summary() Summary {
	s := Summary{
		Root: ix.Root, Files: len(ix.files), Parsed: ix.parsed,
		Languages: map[syntax.Language]int{}, Skipped: map[tree.Skip]int{}, Model: ix.Model(),
	}
	for _, f := range ix.files {
		if s.Symbols += f.symbols(); f.table != nil {
			s.Chunks, s.Words = s.Chunks+f.table.Chunks(), s.Words+f.table.Words()
		}
		s.Languages[f.language()]++
	}
	for _, e := range ix.entries {
		if e.Skip != "" {
			s.Skipped[e.Skip]++
		}
	}
	return s
}
