package e2e

import (
	"strconv"
	"strings"
	"testing"
)

// bench/flood measures the memory that this takes, at full size.
func TestAFloodOfOutputIsCappedOnDisk(t *testing.T) {
	t.Parallel()
	const flood = `echo FIRST; head -c 50000000 /dev/zero | tr '\\0' x; echo; yes a short line | head -c 30000000; echo; echo LAST`
	p := newProject(t, map[string]string{
		"plan.md":  oneStepPlan,
		configFile: commandAgent(writeStepFile+"; "+flood) + "[[gate]]\nname = \"loud\"\nrun = '''" + flood + "; test ! -e step1.txt'''\n",
	})
	p.matches(p.exits(3, "run", "plan.md", "--attempts", "1"), "only kept in .*agent.log", "LAST")
	p.matches(p.sh("cd $GATEKEEPER_HOME/logs/*/0001; head -n 1 agent.log; grep -a 'left out' agent.log; tail -n 1 agent.log gate-loud.log"),
		`(?s)FIRST.*bytes left out.*LAST.*LAST`)
	if kilobytes, _ := strconv.Atoi(strings.Fields(p.sh("du -sk $GATEKEEPER_HOME"))[0]); kilobytes == 0 ||
		kilobytes > 25<<10 {
		t.Errorf("240 MB of output left %d KB on disk", kilobytes)
	}
}
