// Command flood measures gatekeeper's memory and disk use while an agent or a gate prints without end.
package main

import (
	"fmt"
	"strings"

	"gatekeeper/bench/internal/rig"
)

const (
	longLine = `head -c 50000000 /dev/zero | tr '\0' x`
	gigabyte = `yes 'an ordinary line of output' | head -c 1000000000`
	// No model is needed to print Claude Code's events, and the real CLI's memory is not gatekeeper's.
	eventStart = `printf '{"type":"assistant","message":{"content":[{"type":"text","text":"'`
	eventEnd   = `echo '"}]}}'`
	manyEvents = `yes "$(` + eventStart + `; head -c 1000 /dev/zero | tr '\0' x; ` + eventEnd + `)" | head -n 1000000`
	result     = `echo '{"type":"result","is_error":false}'`
)

func main() {
	r := rig.New()
	defer r.Close()
	fmt.Println("| Output | Peak memory | On disk | Time |\n|---|---|---|---|")
	for _, c := range []struct{ name, kind, agent, gate string }{
		{"None (the baseline)", "command", ":", ":"},
		{"A 50 MB line from an agent", "command", longLine, ":"},
		{"1 GB from an agent", "command", gigabyte, ":"},
		{"A 50 MB Claude Code event", "claude", strings.Join([]string{eventStart, longLine, eventEnd, result}, "; "), ":"},
		{"1 GB of Claude Code events", "claude", manyEvents + "; " + result, ":"},
		{"A 50 MB line from a gate, twice", "command", ":", longLine},
		{"1 GB from a gate, twice", "command", ":", gigabyte},
	} {
		command := r.Repo(map[string]string{
			"plan.md":                 "## Flood\n",
			"gate.sh":                 c.gate,
			"agent.sh":                "case $1 in auth | --version) exit ;; esac\ntouch done\n" + c.agent,
			".gatekeeper/config.toml": fmt.Sprintf("[agent]\nkind = %q\ncommand = ['sh', 'agent.sh']\n[[gate]]\nrun = 'sh gate.sh'\n", c.kind),
		})
		cost, _ := rig.Measure(command(r.Program, "run", "plan.md"))
		disk := strings.Fields(rig.Run(command("sh", "-c", `du -sm "$GATEKEEPER_HOME"`)))[0]
		fmt.Printf("| %s | %d MB | %s MB | %s |\n", c.name, cost.PeakMB, disk, cost)
	}
}
