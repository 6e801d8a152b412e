// Package syntax reads one source file with tree-sitter: what it declares, imports and refers to.
// It knows nothing of other files, so its answer can be kept for as long as the content is the same.
package syntax

// Kind is what a symbol declares.
type Kind string

// The kinds of symbol. A Rust trait is an interface.
const (
	Class     Kind = "class"
	Struct    Kind = "struct"
	Interface Kind = "interface"
	Enum      Kind = "enum"
	Type      Kind = "type"
	Module    Kind = "module"
	Function  Kind = "function"
	Method    Kind = "method"
	Macro     Kind = "macro"
	Constant  Kind = "constant"
	Variable  Kind = "variable"
	Property  Kind = "property"
)

var kinds = []Kind{Class, Struct, Interface, Enum, Type, Module, Function, Method, Macro, Constant, Variable, Property}

// IsType reports whether the kind is one that values can have.
func (k Kind) IsType() bool {
	return k == Class || k == Struct || k == Interface || k == Enum || k == Type
}

// IsCallable reports whether the kind holds code to run.
func (k Kind) IsCallable() bool { return k == Function || k == Method || k == Macro }

// Use is how a name is used.
type Use string

// The uses of a name.
const (
	Call       Use = "call"
	Mention    Use = "reference"
	Assignment Use = "assignment"
	AsType     Use = "type"
	Imported   Use = "import"
	Extends    Use = "extends"
	Implements Use = "implements"
)

var uses = []Use{Call, Mention, Assignment, AsType, Imported, Extends, Implements}

// Qualifiers that are not names.
const (
	// Self is the enclosing type, however the language spells it, and Super its bases.
	Self  = "this"
	Super = "super"
	// Unknown is an expression whose type cannot be read from the text.
	Unknown = "?"
)

// Outline is what a file declares and imports.
type Outline struct {
	// Package is the Go package or the namespace that the file declares, with dots between its parts.
	Package string
	Imports []Import
	// Symbols are in the order of the source.
	Symbols []Symbol
	Bases   []Base
}

// Position counts lines and bytes from 1.
type Position struct{ Line, Column int }

// Symbol is one declaration.
type Symbol struct {
	Name string
	Kind Kind
	// Parent names the type, module or function that the symbol belongs to.
	Parent string
	// Nested says that it is declared inside a function.
	Nested bool
	// Bodiless marks a C or C++ prototype, whose function is defined elsewhere.
	Bodiless bool
	// Position is that of the name. FirstLine takes in the comment and annotations above it.
	Position
	FirstLine, EndLine int
	Signature, Doc     string
	Exported           bool
	// Of is a dotted name that leads to the type of a value, or of a function's result.
	Of string
}

// Import is one name that an import statement brings in, or a whole module.
type Import struct {
	// Module is as written, but with dots between the parts of a Rust, PHP or C# path. It is empty
	// when a file exports a name of its own as another.
	Module string
	// Name is the member that is imported: "*" for all of them, and empty for the module itself.
	Name string
	// As is the name that the file knows it by.
	As   string
	Line int
	// Submodule marks Rust's `mod name;`, which says where code is rather than what it needs. With a
	// path attribute, Module is that path after "./".
	Submodule bool
}

// Base says that a type extends or implements another.
type Base struct {
	// Type and Name, which is the base's, are dotted names.
	Type, Name string
	Use        Use
	Line       int
}

// Reference is every place where a file uses one name in one way. Local variables are left out.
type Reference struct {
	Name string
	// Qualifier is the dotted name before it. A local variable is replaced by what gave it its type.
	Qualifier string
	// Within names the enclosing type.
	Within string
	Use    Use
	Sites  []Position
}
