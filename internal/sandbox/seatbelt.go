package sandbox

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/proc"
)

const seatbeltProgram = "/usr/bin/sandbox-exec"

//go:embed seatbelt.sb
var seatbeltBase string

// seatbelt is macOS's sandbox. It is built everywhere, so that its profile can be tested on Linux.
type seatbelt struct{}

func probeSeatbelt() (Backend, error) { //nolint:unused,unparam // Only macOS has it among its candidates.
	output := proc.NewExcerpt(400)
	sample := rules{{"/private/tmp", writable, true}, {"/private/tmp/gatekeeper/hidden", hidden, true}}
	end, err := proc.Run(context.Background(), proc.Spec{
		Argv: []string{"/usr/bin/true"}, Dir: "/", Stdout: output, Stderr: output, KeepDescendants: true,
		Confine: func(launch *proc.Launch) error { return seatbelt{}.start(launch, sample) },
	})
	if err == nil && !end.OK() {
		err = fmt.Errorf("a trial exited with code %d: %s", end.ExitCode, strings.TrimSpace(output.String()))
	}
	return seatbelt{}, err
}

func (seatbelt) Name() string { return "Seatbelt" }

func (seatbelt) Gaps() []string { return nil }

func (seatbelt) canCreateIn(rules, string) bool { return true }

func (seatbelt) start(launch *proc.Launch, allowed rules) error {
	profile, parameters := seatbeltProfile(allowed)
	launch.Argv = slices.Concat([]string{seatbeltProgram, "-p", profile}, parameters, []string{"--", launch.Path}, launch.Argv[1:])
	launch.Path = seatbeltProgram
	return launch.Start()
}

// seatbeltRules are the lines for each access, with a place for a path. The last line that matches decides.
var seatbeltRules = map[access]string{
	hidden:    "(deny file-read-data file-write* (subpath %[1]s))\n(deny network-outbound (remote unix-socket (subpath %[1]s)))\n",
	unplugged: "(deny file-write* (subpath %[1]s))\n(deny network-outbound (remote unix-socket (subpath %[1]s)))\n",
	readable:  "(allow file-read-data (subpath %[1]s))\n(deny file-write* (subpath %[1]s))\n(allow network-outbound (remote unix-socket (subpath %[1]s)))\n",
	writable:  "(allow file-read-data file-write* (subpath %[1]s))\n(allow network-outbound (remote unix-socket (subpath %[1]s)))\n",
}

// seatbeltProfile passes each path as a parameter, so that none is ever read as part of the profile.
func seatbeltProfile(allowed rules) (profile string, parameters []string) {
	var lines strings.Builder
	lines.WriteString(seatbeltBase)
	add := func(format, path string) {
		name := fmt.Sprint("PATH", len(parameters))
		parameters = append(parameters, "-D"+name+"="+path)
		fmt.Fprintf(&lines, format, `(param "`+name+`")`)
	}
	for _, r := range allowed {
		add(seatbeltRules[r.access], r.path)
	}
	// Rules go by path, so renaming a folder would take what is in it out from under its rule.
	for _, parent := range allowed.writableParents() {
		add("(deny file-write-unlink (literal %s))\n", parent)
	}
	return lines.String(), parameters
}
