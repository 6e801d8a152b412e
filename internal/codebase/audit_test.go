package codebase

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// madeUpAdvisories answers as npm's registry and OSV's API do.
func madeUpAdvisories(w http.ResponseWriter, r *http.Request) {
	answers := map[string]string{
		"/-/npm/v1/security/advisories/bulk": `{"leaky": [{"id": 1, "url": "https://example.com/GHSA-made-up", "title": "Leaks",
			"severity": "high", "vulnerable_versions": "<2.0.0"}]}`,
		"/leaky": `{"name": "leaky", "versions": {"1.0.0": {"name": "leaky", "version": "1.0.0"}}}`,
		"/osv": `{"vulns": [{"id": "PYSEC-2099-1", "summary": "Leaks", "affected": [{"package": {"name": "leaky", "ecosystem": "PyPI"},
			"ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "2.0"}]}]}]}]}`,
	}
	if answers[r.URL.Path] == "" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, answers[r.URL.Path])
}

func TestAuditWithRealTools(t *testing.T) {
	if testing.Short() {
		t.Skip("starts the audit tools")
	}
	npm := func(registry string) map[string]string {
		return map[string]string{
			"package.json": `{"dependencies": {"leaky": "1.0.0"}}`, ".npmrc": "registry=" + registry,
			"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"leaky": "1.0.0"}},
				"node_modules/leaky": {"version": "1.0.0"}}}`,
		}
	}
	server := httptest.NewServer(http.HandlerFunc(madeUpAdvisories))
	defer server.Close()
	// .ci/tools keeps these off the PATH, so that no other test asks their services.
	installed, _ := filepath.Abs("../../.tools/audit/bin")
	t.Setenv("PATH", installed+":"+os.Getenv("PATH"))
	for _, c := range []struct {
		name, program, want string
		files               map[string]string
	}{
		{"npm", "npm", "| `leaky` | `<2.0.0` | `GHSA-made-up` | Leaks (high) | `package.json` |", npm(server.URL)},
		{"a registry that fails", "npm", "`npm` could not audit `package.json`", npm(server.URL + "/gone/")},
		{"pip", "pip-audit", "| `leaky` | `1.0` | `PYSEC-2099-1` | Leaks | `2.0` |", map[string]string{"requirements.txt": "leaky==1.0\n"}},
		{"go", "govulncheck", "| `GO-2099-0001` | Leaks | `v1.999.0` | `go.mod` |", map[string]string{
			"go.mod":                "module m\n\ngo 1.22\n",
			"m.go":                  "package m\n\nimport _ \"errors\"\n",
			"db/index/db.json":      `{"modified": "2024-01-01T00:00:00Z"}`,
			"db/index/modules.json": `[{"path": "stdlib", "vulns": [{"id": "GO-2099-0001", "modified": "2024-01-01T00:00:00Z"}]}]`,
			"db/ID/GO-2099-0001.json": `{"id": "GO-2099-0001", "summary": "Leaks", "affected": [{"package": {"name": "stdlib", "ecosystem": "Go"},
				"ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "1.999.0"}]}]}]}`,
		}},
		{"cargo", "cargo-audit", "| `leaky` | `1.0.0` | `RUSTSEC-2024-0001` | Leaks | `>=2.0.0` |", map[string]string{
			"Cargo.toml":        "[package]\nname = 'm'\n",
			"Cargo.lock":        "version = 3\n[[package]]\nname = 'leaky'\nversion = '1.0.0'\nsource = 'registry+https://github.com/rust-lang/crates.io-index'\n",
			".cargo/audit.toml": "[database]\npath = 'db'\nfetch = false\nstale = true\n[yanked]\nenabled = false\n",
			"db/crates/leaky/RUSTSEC-2024-0001.md": "```toml\n[advisory]\nid = 'RUSTSEC-2024-0001'\npackage = 'leaky'\ndate = '2024-01-01'\n" +
				"[versions]\npatched = ['>=2.0.0']\n```\n\n# Leaks\n\nIt does.\n",
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := exec.LookPath(c.program); err != nil && os.Getenv("GATEKEEPER_TEST_ALL") == "" {
				t.Skip(err)
			}
			root := t.TempDir()
			for name, content := range c.files {
				_ = os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755)
				if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			for _, pair := range os.Environ() {
				if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(strings.ToLower(name), "npm_config_") {
					t.Setenv(name, "") // npm passes over an empty one, and so takes the registry from .npmrc.
				}
			}
			t.Setenv("npm_config_cache", t.TempDir())
			t.Setenv("npm_config_update_notifier", "false")
			t.Setenv("GOVULNDB", "file://"+root+"/db")
			t.Setenv("PIP_AUDIT_VULNERABILITY_SERVICE", "osv")
			t.Setenv("PIP_AUDIT_OSV_URL", server.URL+"/osv")
			if got := audit(t.Context(), root, slices.Sorted(maps.Keys(c.files))).body; !strings.Contains(got, c.want) {
				t.Errorf("got:\n%s\nwant %s", got, c.want)
			}
		})
	}
}
