package code

import (
	"regexp"
	"strings"

	"gatekeeper/internal/index/syntax"
)

// Import is a package that a file cannot run without.
type Import struct {
	// Name is a Python file's top-level module, or a script's package.
	Name string
	Line int
}

var scriptPackage = regexp.MustCompile(`^(?:@[\w.-]+/)?\w[\w.-]*`)

// Imports returns those of a Python file or a script. One that is guarded by `try` or a condition is left out.
func (f *File) Imports() (imports []Import) {
	add := func(name string, at *syntax.Node) {
		if name != "" && at.Within("try_statement", "if_statement") == nil {
			imports = append(imports, Import{name, f.Line(at.Start)})
		}
	}
	for n := range f.root.All() {
		switch {
		case f.Language == syntax.Python && n.Is("dotted_name"):
			if n.Field == "module_name" || n.Parent.Is("import_statement") ||
				n.Parent.Is("aliased_import") && n.Parent.Parent.Is("import_statement") {
				add(n.Children[0].Text(), n)
			}
		case f.isScript() && n.IsString():
			callee := n.Parent.Parent.Child("function").Text()
			if n.Field == "source" || n.Parent.Is("arguments") && (callee == "require" || callee == "import") {
				add(scriptPackage.FindString(strings.Replace(n.Unquoted(), "node:", ":", 1)), n)
			}
		}
	}
	return imports
}
