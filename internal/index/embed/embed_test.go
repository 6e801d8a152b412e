package embed

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func TestAgreesWithPython(t *testing.T) {
	for _, name := range []string{"half", "quantised"} {
		installed := filepath.Join(t.TempDir(), "model")
		check(t, Install(installed, "testdata/"+name, name))
		m, err := Open(installed)
		check(t, err)
		defer m.Close()
		var cases []struct {
			Text   string
			IDs    []int
			Vector []float64
		}
		check(t, json.Unmarshal(read(t, "testdata/"+name+"/expected.json"), &cases))
		for _, c := range cases {
			if got := m.Tokens(c.Text); !slices.Equal(got, c.IDs) {
				t.Errorf("%s: %.40q has the %d ids %.60s, want the %d ids %.60s",
					name, c.Text, len(got), fmt.Sprint(got), len(c.IDs), fmt.Sprint(c.IDs))
			}
			vector := m.Vector(c.Text)
			if !slices.EqualFunc(vector, c.Vector, func(a float32, b float64) bool { return math.Abs(float64(a)-b) < 1e-3 }) {
				t.Errorf("%s: %.40q has the vector %v, want %v", name, c.Text, vector[:3], c.Vector[:3])
			}
			if cosine := NewProbe(vector).Cosine(Pack(nil, vector)); len(c.IDs) > 0 && math.Abs(cosine-1) > 0.01 {
				t.Errorf("%s: packed, %.40q has a cosine of %v with itself", name, c.Text, cosine)
			}
		}
	}
}

func TestRefusesWhatItCannotRead(t *testing.T) {
	replace := func(old, with string) func(string) string {
		return func(s string) string { return strings.Replace(s, old, with, 1) }
	}
	for _, c := range []struct {
		file, want string
		spoil      func(string) string
	}{
		{weightsFile, "cut short", func(s string) string { return s[:len(s)/2] }},
		{weightsFile, "not a safetensors file", func(string) string { return "version https://git-lfs.github.com/spec/v1" }},
		{weightsFile, "not a static model", replace("embeddings", "attentions")},
		{weightsFile, `type "F99"`, replace("F16", "F99")},
		{tokenizerFile, "only WordPiece", replace("BertPreTokenizer", "Metaspace")},
		{tokenizerFile, "the id", replace(`"car":`, `"car":9999,"automobile":`)},
		{configFile, configFile, func(string) string { return "{" }},
	} {
		dir := t.TempDir()
		check(t, os.CopyFS(dir, os.DirFS("testdata/half")))
		check(t, os.WriteFile(filepath.Join(dir, c.file), []byte(c.spoil(string(read(t, "testdata/half/"+c.file)))), 0o644))
		if err := Install(filepath.Join(dir, "model"), dir, ""); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func TestFetchChecksAndDownloadsOnce(t *testing.T) {
	release := Release{Name: "test/half", Revision: "0123456789", Sums: map[string]string{}}
	for _, file := range []string{configFile, tokenizerFile, weightsFile} {
		data := read(t, "testdata/half/"+file)
		release.Sums[file], release.Size = fmt.Sprintf("%x", sha256.Sum256(data)), release.Size+len(data)
	}
	var requests atomic.Int32
	var tampered atomic.Bool
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch dir, file := path.Split(r.URL.Path); {
		case dir != "/test/half/resolve/0123456789/":
			http.NotFound(w, r)
		case tampered.Load() && file == weightsFile:
			http.ServeFile(w, r, "testdata/quantised/"+file)
		default:
			http.ServeFile(w, r, "testdata/half/"+file)
		}
	}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	installed, arrived := filepath.Join(t.TempDir(), "model"), 0
	fetch := func() error { return release.Fetch(t.Context(), installed, func(done, _ int) { arrived = done }) }

	tampered.Store(true)
	if err := fetch(); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Fatalf("a changed file gave %v", err)
	}
	if _, err := os.Stat(installed); err == nil {
		t.Fatal("a changed file was installed")
	}
	tampered.Store(false)
	check(t, fetch())
	before := requests.Load()
	if check(t, fetch()); requests.Load() != before || arrived != release.Size {
		t.Errorf("the second fetch made %d requests, and the first showed %d of %d bytes",
			requests.Load()-before, arrived, release.Size)
	}
	check(t, os.Truncate(installed, 5000))
	if _, err := Open(installed); !errors.Is(err, ErrDamaged) {
		t.Errorf("a cut model gave %v", err)
	}
	if check(t, fetch()); requests.Load() == before {
		t.Error("a cut model was not fetched again")
	}
}
