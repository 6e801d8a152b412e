package lsp

import (
	"path"
	"slices"
)

// language says how to drive one language's server.
type language struct {
	// argv starts with the program's name, which is also what answers call the server.
	argv []string
	// ids has the protocol's name for each file ending.
	ids map[string]string
	// manifests are the files after whose change the server is started again.
	manifests []string
	// options go with the first request, and settings are given when the server asks, by section. Both are JSON.
	options  string
	settings map[string]string
	// readsOpenFiles says that it may not look in a file until that has been opened.
	readsOpenFiles bool
	// reportsStatus says that its answers are incomplete until it reports that it has loaded the project.
	reportsStatus bool
}

// The options keep each server from building, checking or downloading anything.
var languages = []*language{
	{
		argv: []string{"gopls"}, ids: map[string]string{".go": "go"},
		manifests: []string{"go.mod", "go.work"},
		options:   `{"hoverKind": "NoDocumentation", "linksInHover": false, "diagnosticsDelay": "1h", "staticcheck": false}`,
	},
	{
		argv: []string{"typescript-language-server", "--stdio"},
		ids: map[string]string{
			".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact",
			".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascriptreact",
		},
		manifests:      []string{"package.json", "tsconfig.json", "jsconfig.json"},
		options:        `{"disableAutomaticTypingAcquisition": true, "tsserver": {"useSyntaxServer": "never"}}`,
		readsOpenFiles: true,
	},
	{
		argv: []string{"pyright-langserver", "--stdio"}, ids: map[string]string{".py": "python", ".pyi": "python"},
		manifests: []string{"pyproject.toml", "pyrightconfig.json"},
		settings: map[string]string{
			"python":          `{}`,
			"python.analysis": `{"typeCheckingMode": "off", "ignore": ["**"], "autoSearchPaths": true}`,
		},
		readsOpenFiles: true,
	},
	{
		argv: []string{"rust-analyzer"}, ids: map[string]string{".rs": "rust"},
		manifests: []string{"Cargo.toml"},
		options: `{"checkOnSave": false, "cachePriming": {"enable": false}, "procMacro": {"enable": false},
			"diagnostics": {"enable": false}, "cargo": {"buildScripts": {"enable": false}, "extraArgs": ["--locked"]}}`,
		reportsStatus: true,
	},
}

// offline keeps the toolchains that the servers call off the network.
var offline = []string{"GOPROXY=off", "CARGO_NET_OFFLINE=true", "RUSTUP_AUTO_INSTALL=0"}

// languageOf returns nil for a file that no server reads.
func languageOf(file string) *language {
	for _, l := range languages {
		if l.reads(file) {
			return l
		}
	}
	return nil
}

func (l *language) name() string { return l.argv[0] }

func (l *language) reads(file string) bool { return l.ids[path.Ext(file)] != "" }

func (l *language) isManifest(file string) bool { return slices.Contains(l.manifests, path.Base(file)) }

// SameServer reports whether one server reads both of two files.
func SameServer(a, b string) bool {
	l := languageOf(a)
	return l != nil && l.reads(b)
}
