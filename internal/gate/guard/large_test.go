package guard

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
)

func TestALargeFileIsSearchedForNewSecrets(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := t.TempDir()
	treeWith := func(content string) git.Tree {
		if err := os.WriteFile(filepath.Join(dir, "dump.sql"), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("sh", "-ec", "git init -q; git add -A; git write-tree")
		cmd.Dir = dir
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return git.Tree(strings.TrimSpace(string(out)))
	}
	const oldToken, newToken = "ghp_" + "R4mZ8qLw2Xc7Vb1Nf6Hj3Kd9Sg5Ty0Ue8PaQ", "ghp_" +
		"W7nB2vCx9Zl4Kj6Hg1Fd8Sa3Qp5Oi0Uy7TrE"
	row := strings.Repeat("0", 1023) + "\n"
	start := oldToken + "\n" + strings.Repeat(row, pieceBytes/len(row)-1) + row[60:] // The next line spans two pieces.
	rest := strings.Repeat(row, maxFileBytes/len(row))
	base, tree := treeWith(start+rest), treeWith(start+newToken+"\n"+rest)

	repo := &git.Repo{Root: dir}
	changes, err := repo.Changes(t.Context(), base, tree)
	if err != nil {
		t.Fatal(err)
	}
	c, err := Load(t.Context(), repo, config.Guards{Secrets: true}, base, changes)
	if err == nil {
		err = c.SearchLarge(t.Context(), repo)
	}
	if err != nil {
		t.Fatal(err)
	}
	if found := c.Secrets(); len(found) != 1 || found[0].Value != newToken ||
		found[0].Line != 1+strings.Count(start, "\n") {
		t.Errorf("found %+v", found)
	}
	if masked, has := c.WithoutSecrets()["dump.sql"]; !has || strings.Contains(string(masked), newToken) {
		t.Error("a snapshot would have the secret")
	}
}
