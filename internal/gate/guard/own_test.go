package guard

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/secret"
)

func TestOwnSecretsAreThoseThatTheRepositoryDoesNotHold(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", `
		git init -q; mkdir -p api private node_modules/dep
		printf '.env*\nprivate\nnode_modules\n' > .gitignore
		echo 'password: known-to-all, sunflowers' > api/compose.yml
		git add .; git -c user.name=T -c user.email=t@example.com commit -qm Start
		printf 'A_PASSWORD=known-to-all\nB_PASSWORD=sunflower\n' > .env
		echo C_PASSWORD=in-a-subfolder > api/.env.local
		echo D_PASSWORD=in-an-ignored-folder > private/prod.env
		echo E_PASSWORD=in-a-template > .env.example
		echo F_PASSWORD=in-a-dependency > node_modules/dep/.env
		mkfifo .env.vault`)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	own, err := SecretsInCheckout(t.Context(), repo)
	if err != nil {
		t.Fatal(err)
	}
	own = append(own, secret.FromEnvironment([]string{"G_TOKEN=in-the-shell", "H_TOKEN=known-to-all"})...)
	if all, err := Uncommitted(t.Context(), repo, "", own); err != nil || len(all) != len(own) {
		t.Errorf("before the first commit: got %q, %v", all, err)
	}
	own, err = Uncommitted(t.Context(), repo, "HEAD", own)
	var got []string
	for _, found := range own {
		got = append(got, found.Origin())
	}
	want := []string{
		"B_PASSWORD from .env", "C_PASSWORD from api/.env.local",
		"D_PASSWORD from private/prod.env", "G_TOKEN from the environment",
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestAnOwnSecretIsFoundInTextAndInBinaryFiles(t *testing.T) {
	c := &Change{
		Settings: config.Guards{Secrets: true, Allow: []string{"allowed.txt"}},
		Own:      []secret.Own{{Name: "PASS", Source: ".env", Value: "sunflower"}},
		Files: []File{
			{Path: "a.lock", New: "one\nuse sunflower\n"}, {Path: "b.db", data: []byte("\x00sunflower\x00")},
			{Path: "allowed.txt", New: "sunflower"}, {Path: "garden.txt", New: "sunflowers"},
		},
	}
	want := []secret.Secret{
		{File: "a.lock", Rule: "PASS from .env", Value: "sunflower", Line: 2, Own: true},
		{File: "b.db", Rule: "PASS from .env", Value: "sunflower", Line: 1, Own: true},
	}
	if got := c.Secrets(); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
