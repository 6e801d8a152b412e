package e2e

import (
	"strings"
	"testing"
)

func TestTheUsersOwnValuesAreNeverCommitted(t *testing.T) {
	t.Parallel()
	const agent = `cat > /dev/null
case $GATEKEEPER_ATTEMPT in
1) cp .env .env.example; cat .env; printf 'token: violet otter parade\n' > ci.yml;;
2) sed -i.old -e 's/Oak-Lantern-73!//' -e 's/:tulip9x@/@/' .env.example; rm ci.yml .env.example.old
   echo '{"summary": "Took out Oak-Lantern-73! and 739104.", "subject": "Hide violet otter parade"}' > "$GATEKEEPER_REPORT";;
esac`
	p := newProject(t, map[string]string{
		"plan.md":     oneStepPlan,
		".gitignore":  ".env\n",
		"compose.yml": "password: shared-in-compose\n",
		configFile:    commandAgent(`. "$WORK/agent.sh"`) + "[[gate]]\nrun = 'cat .env'\n",
		".env":        "PORT=8080\nDEBUG=true\nDB_PASSWORD=Oak-Lantern-73!\nDB=postgres://app:tulip9x@db/app\nDEV_PASSWORD=shared-in-compose\n",
		"api/.env":    "DOOR_PIN=739104\n",
		"api/a.txt":   "a\n",
	})
	p.write("../agent.sh", agent)
	p.env = append(p.env, "DEPLOY_TOKEN=violet otter parade")

	out := p.exits(0, "run", "plan.md")
	p.matches(out, `\.env\.example:3.* \(DB_PASSWORD from \.env\)`, `\.env\.example:4.* \(DB from \.env\)`,
		`ci\.yml:1.* \(DEPLOY_TOKEN from the environment\)`)
	history := p.sh("git log --patch")
	p.matches(history, `^\+PORT=8080$`, `^\+DEV_PASSWORD=shared-in-compose$`, `Hide \[masked\]`,
		`Took out \[masked\] and \[masked\]`)
	stored := p.sh("find ../gatekeeper-home -name workspaces -prune -o -type f -exec cat {} +")
	for _, value := range []string{"Oak-Lantern-73!", "tulip9x", "violet otter parade", "739104"} {
		for place, text := range map[string]string{"the output": out, "the history": history, "the store or the logs": stored} {
			if strings.Contains(text, value) {
				t.Errorf("%s has %q", place, value)
			}
		}
	}
}
