package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// pastLauncher drops the words before a known tool that a package manager or a launcher with flags
// starts, as in `pnpm exec eslint` and `uv run --group tests pytest`.
func (c call) pastLauncher() call {
	byManager := slices.Contains([]string{"pnpm", "yarn", "bun"}, c.words[0])
	if !byManager && !strings.HasPrefix(c.words[0], "-") {
		return c
	}
	for i := 1; i < len(c.words); i++ {
		inner := c
		inner.words, inner.starts, inner.ends = c.words[i:], c.starts[i:], c.ends[i:]
		isValue := slices.Contains([]string{"--with", "--group", "--extra", "--from"}, c.words[i-1])
		isScript := byManager && c.words[i-1] != "exec" && (&project{root: c.dir}).packageJSON("").Scripts[c.words[i]] != ""
		if toolKinds[inner.tool()] != "" && !isValue && !isScript {
			return inner
		}
		if byManager && c.words[i] != "exec" && c.words[i] != "run" {
			break
		}
	}
	return c
}

// failsOnWarnings reports whether a line tells its linter to.
func failsOnWarnings(line, dir string) bool {
	return slices.ContainsFunc(callsIn(line, dir), func(outer call) bool {
		return slices.ContainsFunc(append(outer.script(), outer), func(c call) bool {
			return c.hasFlag("--max-warnings", "--error-on-warnings", "--warnings", "--verify-no-changes")
		})
	})
}

// usesVSTest reports whether `dotnet test` in a folder takes the loggers that it has always had.
func usesVSTest(dir string) bool {
	settings := text.ReadOrEmpty(filepath.Join(dir, "global.json"))
	return !strings.Contains(settings, "Microsoft.Testing.Platform")
}

var tsconfigKey = text.Pattern(`"(noEmit|extends)"\s*:\s*"?([^\s",}]+)`)

// emitsNothing reports whether a call of tsc only checks types, by its flags or by its config.
func (c call) emitsNothing() bool {
	if c.hasFlag("--noEmit") || c.hasFlag("-b", "--build") {
		return c.hasFlag("--noEmit")
	}
	file := filepath.Join(c.dir, "tsconfig.json")
	if i := slices.IndexFunc(c.words[:len(c.words)-1], func(word string) bool { return word == "-p" || word == "--project" }); i >= 0 {
		file = filepath.Join(c.dir, c.words[i+1])
	}
	const deepest = 4
	for range deepest {
		source := text.ReadOrEmpty(file)
		settings := map[string]string{}
		for line := range strings.Lines(source) {
			code, _, _ := strings.Cut(line, "//")
			for _, m := range tsconfigKey().FindAllStringSubmatch(code, -1) {
				settings[m[1]] = m[2]
			}
		}
		if settings["noEmit"] != "" || settings["extends"] == "" {
			return settings["noEmit"] == "true"
		}
		file = filepath.Join(filepath.Dir(file), settings["extends"])
	}
	return false
}
