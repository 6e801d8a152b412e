package graph

import (
	"maps"
	"slices"
	"testing"

	"gatekeeper/internal/index/syntax"
)

type files map[string]string

func graphOf(t *testing.T, tree files) *Graph {
	source := Source{Read: func(path string) string { return tree[path] }}
	var outlines []*syntax.Outline
	for _, path := range slices.Sorted(maps.Keys(tree)) {
		if IsManifest(path) {
			source.Manifests = append(source.Manifests, path)
			continue
		}
		outline, _, err := syntax.For(path).Parse(tree[path])
		if err != nil {
			t.Fatal(err)
		}
		source.Paths, outlines = append(source.Paths, path), append(outlines, outline)
	}
	source.Outline = func(file int) *syntax.Outline { return outlines[file] }
	source.Head = source.Outline
	return New(source)
}

func TestImportsLeadToFiles(t *testing.T) {
	for _, c := range []struct {
		from, want string
		tree       files
	}{
		{"main.go", "lib/a.go", files{
			"go.mod": "module example.test/app\n", "main.go": "package main\nimport (\"fmt\"; \"example.test/app/lib\")\n",
			"lib/a.go": "package lib\n", "lib/a_test.go": "package lib\n", "fmt/b.go": "package fmt\n",
		}},
		{"app/web/views.py", "app/models.py", files{
			"app/web/views.py": "import json\nfrom ..models import User\n",
			"app/models.py":    "class User: pass\n",
			"models.py":        "",
		}},
		{"src/main.ts", "src/lib/index.ts", files{
			"tsconfig.json": `{"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["src/*"]}}}`,
			"src/main.ts":   "import {a} from '@/lib'\nimport React from 'react'\n", "src/lib/index.ts": "export const a = 1\n",
		}},
		{"src/lib.rs", "src/net/mod.rs", files{"Cargo.toml": "[package]\nname = \"app\"\n", "src/lib.rs": "mod net;\n", "src/net/mod.rs": ""}},
		{"Main.java", "shop/Cart.java", files{
			"Main.java": "import shop.Cart;\nclass Main {}\n", "shop/Cart.java": "package shop;\npublic class Cart {}\n",
			"shop/Till.java": "package shop;\npublic class Till {}\n",
		}},
	} {
		g := graphOf(t, c.tree)
		var got []string
		for _, imported := range g.Imports(slices.Index(g.Paths, c.from)) {
			for _, file := range imported.Files {
				got = append(got, g.Paths[file])
			}
		}
		if !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s imports %q, want %s", c.from, got, c.want)
		}
	}
}

func TestACyclesLoopIsTheShortestFromTheFileThatIsAskedAbout(t *testing.T) {
	g := graphOf(t, files{
		"a.py": "import b\n", "b.py": "import c\n", "c.py": "import a\nimport b\n", "d.py": "import a\nimport d\n",
	})
	cycles := g.Cycles(1)
	if len(cycles) != 1 || !slices.Equal(cycles[0].Files, []int{0, 1, 2}) ||
		!slices.Equal(cycles[0].Loop, []int{1, 2, 1}) {
		t.Errorf("got %+v", cycles)
	}
}
