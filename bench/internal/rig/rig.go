// Package rig is what the benchmarks share: a freshly built gatekeeper, and folders to run it in.
package rig

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// Rig is a temporary folder with a gatekeeper binary in it.
type Rig struct {
	Dir, Program string
}

// New builds gatekeeper. Call it from the repository's root.
func New() Rig {
	dir, err := os.MkdirTemp("", "gatekeeper-bench-")
	Check(err)
	r := Rig{Dir: dir, Program: filepath.Join(dir, "gatekeeper")}
	if out, err := exec.Command("go", "build", "-o", r.Program, "./cmd/gatekeeper").CombinedOutput(); err != nil {
		log.Fatalf("build gatekeeper: %v\n%s", err, out)
	}
	return r
}

// Close removes everything.
func (r Rig) Close() { Check(os.RemoveAll(r.Dir)) }

// UserConfig lets an agent leave marks for its benchmark in the home folder.
const UserConfig = "[sandbox]\nwrite = ['~']\n"

// Place returns a new folder, and a whole environment that keeps git and gatekeeper inside it.
func (r Rig) Place() (dir string, env []string) {
	dir, err := os.MkdirTemp(r.Dir, "")
	Check(err)
	Write(dir, map[string]string{
		".gitconfig": "[user]\nname = Bench\nemail = bench@example.com\n", "home/config.toml": UserConfig,
	})
	return dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GATEKEEPER_HOME=" + filepath.Join(dir, "home"), "GIT_CONFIG_NOSYSTEM=1",
	}
}

// Repo returns a function that makes commands in a new repository, whose first commit has the files.
func (r Rig) Repo(files map[string]string) func(argv ...string) *exec.Cmd {
	dir, env := r.Place()
	repo := filepath.Join(dir, "repo")
	Write(repo, files)
	command := func(argv ...string) *exec.Cmd {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = repo, env
		return cmd
	}
	Run(command("sh", "-ec", "git init --quiet; git add --all; git commit --quiet --message=Start"))
	return command
}

// Write creates executable files below dir.
func Write(dir string, files map[string]string) {
	for name, body := range files {
		path := filepath.Join(dir, name)
		Check(os.MkdirAll(filepath.Dir(path), 0o755))
		Check(os.WriteFile(path, []byte(body), 0o755))
	}
}

// Run runs a command that must succeed, and returns its output.
func Run(cmd *exec.Cmd) string {
	out, err := cmd.CombinedOutput()
	if err != nil {
		log.Fatalf("%s: %v\n%s", cmd, err, out[max(0, len(out)-4000):])
	}
	return string(out)
}

// Check ends the benchmark on an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
