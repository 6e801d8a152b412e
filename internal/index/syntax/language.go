package syntax

import (
	"embed"
	"hash/crc32"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// Language is a file's language, as users name it.
type Language string

// The languages that are parsed, and Text for every other file.
const (
	Go         Language = "go"
	TypeScript Language = "typescript"
	JavaScript Language = "javascript"
	Python     Language = "python"
	Rust       Language = "rust"
	Java       Language = "java"
	PlainC     Language = "c"
	CPP        Language = "cpp"
	CSharp     Language = "csharp"
	Ruby       Language = "ruby"
	PHP        Language = "php"
	Kotlin     Language = "kotlin"
	Vue        Language = "vue"
	Svelte     Language = "svelte"
	Text       Language = "text"
)

//go:embed queries/*.scm
var queries embed.FS

// Grammar says how the files with certain endings are read.
type Grammar struct {
	Language Language
	// Endings are separated by spaces.
	Endings string

	// parser names one of tree-sitter's grammars.
	parser  string
	queries string
	imports func(statement string) []Import
	// prepare rewrites what the grammar cannot read, keeping every offset.
	prepare func(source []byte)

	once     sync.Once
	compiled *query
	err      error

	namesOnce     sync.Once
	types, fields []string
}

var grammars = []*Grammar{
	{Language: Go, Endings: ".go", parser: "golang", queries: "go", imports: goImport},
	{
		Language: TypeScript, Endings: ".ts .mts .cts", parser: "typescript",
		queries: "ecmascript typescript", imports: scriptImports, prepare: prepareTypeScript,
	},
	{Language: TypeScript, Endings: ".tsx", parser: "tsx", queries: "ecmascript typescript", imports: scriptImports},
	{
		Language: JavaScript, Endings: ".js .jsx .mjs .cjs", parser: "javascript",
		queries: "ecmascript javascript", imports: scriptImports,
	},
	{Language: Python, Endings: ".py .pyi", parser: "python", queries: "python", imports: pythonImports},
	{Language: Rust, Endings: ".rs", parser: "rust", queries: "rust", imports: rustImports, prepare: unwrapItemMacros},
	{Language: Java, Endings: ".java", parser: "java", queries: "java", imports: javaImport},
	{Language: PlainC, Endings: ".c", parser: "c", queries: "c", imports: fileImport},
	// A .h file may be either, and the C++ grammar reads both.
	{Language: PlainC, Endings: ".h", parser: "cpp", queries: "cpp c", imports: fileImport},
	{Language: CPP, Endings: ".cc .cpp .cxx .c++ .hh .hpp .hxx", parser: "cpp", queries: "cpp c", imports: fileImport},
	{
		Language: CSharp, Endings: ".cs", parser: "csharp",
		queries: "csharp", imports: csharpImport, prepare: limitInterpolation,
	},
	{
		Language: Ruby, Endings: ".rb .rake .gemspec", parser: "ruby",
		queries: "ruby", imports: fileImport, prepare: limitHeredocs,
	},
	{Language: PHP, Endings: ".php", parser: "php", queries: "php", imports: phpImports},
	{
		Language: Kotlin, Endings: ".kt .kts", parser: "kotlin",
		queries: "kotlin", imports: javaImport, prepare: limitInterpolation,
	},
	// These are read by the grammar of their scripts.
	{Language: Vue, Endings: ".vue"},
	{Language: Svelte, Endings: ".svelte"},
	{Language: Text},
}

var byEnding = sync.OnceValue(func() map[string]*Grammar {
	found := map[string]*Grammar{}
	for _, g := range grammars {
		for ending := range strings.FieldsSeq(g.Endings) {
			found[ending] = g
		}
	}
	return found
})

// For returns the grammar for a file's name.
func For(name string) *Grammar {
	if g, ok := byEnding()[strings.ToLower(path.Ext(name))]; ok {
		return g
	}
	return grammars[len(grammars)-1]
}

// Named returns the language that a user means by a name or a file ending, such as "C++" or "py".
func Named(name string) (Language, bool) {
	name = strings.NewReplacer("c#", "cs", "golang", "go").Replace(strings.ToLower(name))
	if slices.Contains(Languages(), Language(name)) {
		return Language(name), true
	}
	language := For("." + name).Language
	return language, language != Text
}

// Languages lists every language.
func Languages() []Language {
	var all []Language
	for _, g := range grammars {
		if len(all) == 0 || all[len(all)-1] != g.Language {
			all = append(all, g.Language)
		}
	}
	return all
}

// Fingerprint changes when a query does.
func Fingerprint() uint32 {
	sum := crc32.NewIEEE()
	files, _ := fs.Glob(queries, "queries/*.scm")
	for _, name := range files {
		text, _ := queries.ReadFile(name)
		_, _ = sum.Write(text)
	}
	return sum.Sum32()
}
