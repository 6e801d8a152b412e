package sandbox

import (
	"slices"
	"testing"
)

func linesOf(denials []Denial) (lines []string) {
	for _, d := range denials {
		lines = append(lines, d.Line)
	}
	return lines
}

func TestADenialIsExplainedByTheLineThatAllowsIt(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.plantKeys()
		w.write("home/My Data/old", "")
		w.write("data/workspaces/1/app/check.sh", `: "${GITHUB_TOKEN:?}"`)
		for line, want := range map[string]string{
			"echo 1 > ~/notes.txt":                     `write = ["~/notes.txt"]`,
			`mkdir -p ~/"My Data"/a/b`:                 `write = ["~/My Data"]`,
			"cat ~/.aws/credentials":                   `read = ["~/.aws/credentials"]`,
			". ~/.netrc":                               `read = ["~/.netrc"]`,
			"cat $CHECKOUT/main.go":                    `read = ["~/app/main.go"]`,
			"sh check.sh":                              `env = ["GITHUB_TOKEN"]`,
			`test -n "$GITHUB_TOKEN"`:                  `env = ["GITHUB_TOKEN"]`,
			"cat ~/missing":                            "",
			"cat ~/.aws/missing":                       "",
			"echo ~/notes.txt; false":                  "",
			"echo Skipping: no GITHUB_'TOKEN'; ./file": "",
		} {
			out, ok := w.try(line)
			got := linesOf(w.sandbox().Explain(line, w.Workspace, out))
			if ok || want == "" && got != nil || want != "" && !slices.Equal(got, []string{want}) {
				w.Errorf("%s: got %q, want %q, from:\n%s", line, got, want, out)
			}
		}
	})
}

func TestDenialsAreReadFromOtherProgramsWords(t *testing.T) {
	w := newWorld(t, seatbelt{})
	w.write("home/.tool/old", "")
	w.listen("home/run/docker.sock")
	w.setenv("DOCKER_HOST=unix://"+w.path("home/run/docker.sock"), "STRIPE_KEY=made-up")
	tool, allowTool := w.path("home/.tool/cache/x"), `write = ["~/.tool"]`
	for output, want := range map[string]string{
		"OSError: [Errno 30] Read-only file system: '" + tool + "'":                                       allowTool,
		"Error: EACCES: permission denied, mkdir '" + tool + "'":                                          allowTool,
		"    x_test.go:9: mkdir " + tool + ": operation not permitted":                                    allowTool,
		"java.nio.file.AccessDeniedException: " + tool:                                                    allowTool,
		"error: while opening `" + tool + "`\n\nCaused by:\n  Permission denied (os error 13)\n":          allowTool,
		"Cannot connect to the Docker daemon at unix://" + w.path("home/run/docker.sock") + ". Is it up?": "docker = true",
		"KeyError: 'STRIPE_KEY'": `env = ["STRIPE_KEY"]`,
	} {
		if got := linesOf(w.sandbox().Explain("make", w.Workspace, output)); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, want %q", output, got, want)
		}
	}
}
