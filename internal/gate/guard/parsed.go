package guard

import (
	"slices"

	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/index/syntax"
)

// maxParsedBytes bounds the source that is parsed for one change, since a syntax tree is many times its size.
const maxParsedBytes = 6 << 20

// versions are the two sides of a file. Either both are parsed, or neither.
type versions struct {
	before, after *code.File
	tooLarge      bool
}

// Before returns a file's syntax on the last commit.
func (c *Change) Before(f File) *code.File { return c.parse()[f.Path].before }

// After returns a file's syntax in the attempt's tree.
func (c *Change) After(f File) *code.File { return c.parse()[f.Path].after }

func (c *Change) parse() map[string]versions {
	if c.parsed != nil {
		return c.parsed
	}
	c.parsed = map[string]versions{}
	tests := slices.DeleteFunc(slices.Clone(c.Files), func(f File) bool { return code.RoleOf(f.Path) != code.TestFile })
	room := maxParsedBytes
	for _, f := range slices.Concat(tests, c.Files) {
		if _, done := c.parsed[f.Path]; done {
			continue
		}
		v := versions{before: code.Unparsed(f.Path, f.Old), after: code.Unparsed(f.Path, f.New)}
		size := len(f.Old) + len(f.New)
		switch language := syntax.For(f.Path).Language; {
		case language == syntax.Text, language.IsComponent(), !code.IsOwn(f.Path):
		case size > room, max(len(f.Old), len(f.New)) > syntax.MaxTreeBytes:
			v.tooLarge = true
		default:
			v.before, v.after = code.Read(f.Path, f.Old), code.Read(f.Path, f.New)
			room -= size
		}
		c.parsed[f.Path] = v
	}
	return c.parsed
}
