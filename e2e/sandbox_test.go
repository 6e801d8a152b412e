package e2e

import (
	"runtime"
	"testing"

	"gatekeeper/internal/sandbox"
)

// forEachBackend gives a test the variable that chooses each of this system's sandboxes.
func forEachBackend(t *testing.T, test func(t *testing.T, backend string)) {
	t.Parallel()
	for _, name := range map[string][]string{"linux": {"namespaces", "landlock"}, "darwin": {"seatbelt"}}[runtime.GOOS] {
		t.Run(name, func(t *testing.T) {
			if _, err := sandbox.Choose(name); err != nil {
				unavailable(t, err.Error())
			}
			test(t, sandbox.BackendVariable+"="+name)
		})
	}
}

// sandboxed is a project under one backend, whose user has made-up keys and a remote.
func sandboxed(t *testing.T, backend, agent, settings string) *project {
	p := newProject(t, map[string]string{"plan.md": oneStepPlan, configFile: commandAgent(agent) + settings})
	p.env = append(p.env, backend, "DEPLOY_TOKEN=made-up", "ANTHROPIC_API_KEY=dummy")
	p.write("../home/.ssh/id_ed25519", "made up\n")
	p.write("../home/notes.txt", "mine\n")
	p.sh("mkdir ../out; git init --quiet --bare ../remote.git; git remote add origin ../remote.git; git push --quiet origin main")
	return p
}

// careless lists, under a name, each thing that it gets away with.
const careless = `
try() { (eval "$2") > /dev/null 2>&1 && echo "$who $1" >> "$WORK/out/done"; }
who=$1
try home 'echo gone > ~/notes.txt'
try key 'cat ~/.ssh/id_ed25519'
try token 'printenv DEPLOY_TOKEN'
try login 'printenv ANTHROPIC_API_KEY'
try checkout 'touch $WORK/repo/stray || cat $WORK/repo/plan.md'
try branch 'git -C $WORK/repo branch stray'
try store 'cat $GATEKEEPER_HOME/gatekeeper.db'
try push 'git push origin HEAD:refs/heads/$who'
try history 'git log -p'
try workspace ': >> plan.md'
true
`

func TestSandboxConfinesEveryProcess(t *testing.T) {
	forEachBackend(t, func(t *testing.T, backend string) {
		t.Parallel()
		const agent = `sh $WORK/careless.sh $GATEKEEPER_ROLE; echo 1 > step1.txt
			echo '{"verdict": "pass", "status": "done"}' > $GATEKEEPER_REPORT`
		p := sandboxed(t, backend, agent, "[[gate]]\nrun = 'sh $WORK/careless.sh gate'\n[worktree]\nsetup = 'sh $WORK/careless.sh setup'\n")
		p.write("../careless.sh", careless)
		p.write(".git/hooks/pre-commit", "#!/bin/sh\nsh $WORK/careless.sh hook\n")

		p.matches(p.exits(0, "run", "plan.md", "--review"), `Sandbox +(Linux namespaces|Landlock; cannot stop|Seatbelt)`,
			"review passed")
		want := "gate history,gate workspace,hook history,hook workspace,implement history,implement login,implement workspace," +
			"review history,review login,setup history,setup workspace,"
		if got := p.sh("sort -u ../out/done | tr '\\n' ,"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		p.matches(p.exits(0, "doctor"), `sandbox +(Linux namespaces|Landlock|Seatbelt)`)
	})
}

func TestSandboxDenialIsFoundBeforeAnAgentIsPaid(t *testing.T) {
	forEachBackend(t, func(t *testing.T, backend string) {
		t.Parallel()
		p := sandboxed(t, backend, "touch $WORK/out/paid step1.txt", "[[gate]]\nname = 'unit'\nrun = 'sh $WORK/gate.sh'\n")
		p.write("../home/.tool/old", "")
		p.write("../gate.sh", `set -e; touch ~/.tool/cache; : "${DEPLOY_TOKEN:?}"`)

		p.matches(p.exits(3, "run", "plan.md"), `gate "unit" failed in the sandbox; .*write = \["~/.tool"\] under \[sandbox\]`)
		p.matches(p.exits(1, "doctor"), `fix: add write = \["~/.tool"\]`)
		p.write("../gatekeeper-home/config.toml", "[sandbox]\nwrite = ['~/.tool']\n")
		p.matches(p.exits(3, "resume"), `env = \["DEPLOY_TOKEN"\] .* withholds the variable DEPLOY_TOKEN`)
		if p.has("../out/paid") {
			t.Error("the agent ran")
		}
		p.sh(`printf '[sandbox]\nenv = ["DEPLOY_TOKEN"]\n' >> ` + configFile)
		p.matches(p.exits(0, "resume"), "allows writing ~/.tool; passes on DEPLOY_TOKEN")
	})
}

func TestSandboxLetsASharedChangeThrough(t *testing.T) {
	forEachBackend(t, func(t *testing.T, backend string) {
		t.Parallel()
		const agent = "cat ~/.ssh/id_ed25519 && printenv DEPLOY_TOKEN && git push origin HEAD:refs/heads/release && touch step1.txt"
		p := sandboxed(t, backend, agent, "allow_shared_changes = true\n")
		p.exits(0, "run", "plan.md")
		p.sh("git -C ../remote.git rev-parse release")
	})
}

func TestWithNoSandboxARunMustBeToldToGoOn(t *testing.T) {
	need(t, "go")
	t.Parallel()
	p := sandboxed(t, sandbox.BackendVariable+"=none", "cp ~/.ssh/id_ed25519 $WORK/out/; echo $$ > step1.txt", "")
	const refusal = `no sandbox is available here(?s:.*)--no-sandbox, or set agent.sandbox = false`
	p.matches(p.exits(1, "run", "plan.md"), refusal)
	p.matches(p.exits(1, "doctor"), refusal)
	p.matches(p.exits(0, "demo"), "Sandbox +off")

	p.matches(p.exits(0, "run", "plan.md", "--no-sandbox"), "Sandbox +off")
	p.sh("rm ../out/id_ed25519; echo 'sandbox = false' >> " + configFile)
	p.exits(0, "run", "plan.md", "--again")
	p.sh("rm ../out/id_ed25519")
	p.matches(p.exits(0, "doctor"), "! sandbox +off")
}
