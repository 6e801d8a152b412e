package cache

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *Pack {
	p, err := OpenPack(path)
	must(t, err)
	t.Cleanup(p.Close)
	return p
}

// add writes records whose payloads are their names.
func add(t *testing.T, p *Pack, names ...string) {
	must(t, p.Begin())
	for _, name := range names {
		must(t, p.Add(KeyOf([]byte(name)), []byte(name)))
	}
	must(t, p.Commit())
}

func has(t *testing.T, p *Pack, want ...string) {
	t.Helper()
	var got []string
	for _, name := range []string{"one", "two", "three"} {
		if payload, found := p.Get(KeyOf([]byte(name))); found {
			got = append(got, string(payload))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pack has %q, want %q", got, want)
	}
}

func TestAPackThatIsTornAnywhereKeepsItsWholeRecordsAndTakesMore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pack")
	add(t, open(t, path), "one", "two", "one")
	whole, err := os.ReadFile(path)
	must(t, err)
	for length := headerSize + len("one"); length < len(whole); length++ {
		must(t, os.WriteFile(path, whole[:length], 0o600))
		add(t, open(t, path), "three")
		has(t, open(t, path), "one", "three")
	}
}

func TestAReaderKeepsItsRecordsWhileThePackIsReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pack")
	writer := open(t, path)
	add(t, writer, "one", "two")
	reader := open(t, path)
	must(t, writer.Keep(func(key Key) bool { return key == KeyOf([]byte("two")) }))
	add(t, writer, "three")
	has(t, reader, "one", "two")
	must(t, reader.Refresh())
	has(t, reader, "two", "three")
}

func TestADamagedFileOrAnotherKeyReadsAsAbsent(t *testing.T) {
	path, key := filepath.Join(t.TempDir(), "file"), KeyOf([]byte("a"), []byte("bc"))
	must(t, Save(path, key, []byte("payload")))
	if payload, _ := Load(path, key); string(payload) != "payload" {
		t.Fatalf("got %q", payload)
	}
	if _, found := Load(path, KeyOf([]byte("ab"), []byte("c"))); found {
		t.Error("it was found under another key")
	}
	sound, err := os.ReadFile(path)
	must(t, err)
	for i := range sound {
		damaged := slices.Clone(sound)
		damaged[i] ^= 1
		must(t, os.WriteFile(path, damaged, 0o600))
		if _, found := Load(path, key); found {
			t.Errorf("damage to byte %d went unnoticed", i)
		}
	}
}
