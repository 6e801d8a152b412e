// Package e2e tests gatekeeper as a user meets it: the command line, with real git, SQLite,
// toolchains and agent CLIs.
package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gatekeeper/e2e/postgres"
	"gatekeeper/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(suite{m}, map[string]func(){"gatekeeper": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

// suite runs the tests, and then stops the server that they have shared.
type suite struct{ *testing.M }

func (s suite) Run() int {
	defer postgres.CloseShared()
	return s.M.Run()
}

// skipper is the part of a test or a script that can give up.
type skipper interface {
	Skip(args ...any)
	Fatal(args ...any)
}

// unavailable skips a test that needs something this machine lacks. CI installs all of it, and
// sets GATEKEEPER_TEST_ALL to make that a failure.
func unavailable(t skipper, reason string) {
	if os.Getenv("GATEKEEPER_TEST_ALL") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// need also skips a test under -short, which leaves those that start no program and a few scripts.
func need(t skipper, programs ...string) {
	if testing.Short() {
		t.Skip("it is too slow for -short")
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			unavailable(t, program+" is not installed")
		}
	}
}

var goCache = sync.OnceValue(func() string {
	out, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(out))
})

// isolatedEnv is a whole environment, built from nothing but PATH and the toolchains' own folders.
// No test sees the developer's home, git config, agent settings or credentials.
func isolatedEnv(work string) ([]string, error) {
	home := filepath.Join(work, "home")
	for _, dir := range []string{home, filepath.Join(work, "tmp")} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
	}
	gitConfig := "[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n[advice]\ndetachedHead = false\n"
	realHome, _ := os.UserHomeDir()
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + filepath.Join(work, "tmp"), "WORK=" + work, "LANG=C.UTF-8",
		"GATEKEEPER_HOME=" + filepath.Join(work, "gatekeeper-home"), "GIT_CONFIG_NOSYSTEM=1",
		"GOCACHE=" + goCache(), "GOFLAGS=-buildvcs=false", "GOTOOLCHAIN=local", "GOPROXY=off",
		"GORACE=atexit_sleep_ms=0", "npm_config_update_notifier=false", "UV_OFFLINE=1",
		// Thousands of Go programs start here, and most end before a collection would have paid off.
		"GOGC=400",
	}
	// The newest git that .ci/tools installs, beside the system's.
	currentGit, _ := filepath.Abs("../.tools/git-current/bin")
	env = append(env, "CURRENT_GIT="+currentGit)
	for name, fallback := range map[string]string{"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv"} {
		dir := os.Getenv(name)
		if dir == "" {
			dir = filepath.Join(realHome, fallback)
		}
		env = append(env, name+"="+dir)
	}
	return env, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o644)
}
