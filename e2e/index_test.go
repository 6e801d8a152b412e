package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestOnlyIndexSemanticDownloads(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte("not the model"))
	}))
	defer hub.Close()
	dir := t.TempDir()
	env, envErr := isolatedEnv(t.TempDir())
	model, pathErr := filepath.Abs("../internal/index/embed/testdata/half")
	if err := os.WriteFile(filepath.Join(dir, "a.go"), []byte("package a\n\nfunc startCarEngine() {}\n"), 0o644); err != nil || envErr != nil || pathErr != nil {
		t.Fatal(err, envErr, pathErr)
	}
	env = append(env, "HF_ENDPOINT="+hub.URL)
	for _, step := range []struct {
		args     []string
		want     string
		requests int32
	}{
		{[]string{"index"}, "gatekeeper index --semantic", 0},
		{[]string{"search", "automobile"}, "Nothing matches", 0},
		{[]string{"index", "--semantic", dir}, "a Model2Vec folder has", 0},
		{[]string{"index", "--semantic", model}, "half", 0},
		{[]string{"index", "--semantic"}, "checksum is not the expected one", 1},
		{[]string{"search", "automobile"}, "function startCarEngine", 1},
	} {
		cmd := exec.Command("gatekeeper", step.args...)
		cmd.Dir, cmd.Env = dir, env
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), step.want) || requests.Load() != step.requests {
			t.Errorf("%s made %d requests in all and printed\n%s\nwant %d and %q",
				step.args, requests.Load(), out, step.requests, step.want)
		}
	}
}
