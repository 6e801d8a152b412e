// Command detection scores the gates that are detected in real projects against a list of what their CI
// checks. With -run it also has a scripted agent work in each, with no gate or set-up in the config.
//
//	detection [-run] PROJECTS [NAME...]
//
// PROJECTS is a folder with a clone of each project in labels.toml, named as its repository is.
package main

import (
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"gatekeeper/bench/internal/rig"
)

//go:embed labels.toml
var labels string

// project is an entry of labels.toml, which explains the fields.
type project struct {
	Repository, Commit, Set, Source string
	Checks, Allowed, Test           []string
}

func (p project) name() string { return path.Base(p.Repository) }

// score counts the checks that were found, and the gates that should not be there.
type score struct{ found, checks, wrong int }

func main() {
	log.SetFlags(0)
	run := flag.Bool("run", false, "also run a plan in each project")
	program := flag.String("program", "", "a gatekeeper to measure, in place of a new build")
	flag.Parse()
	var list struct{ Project []project }
	_, err := toml.Decode(labels, &list)
	rig.Check(err)
	r := rig.New()
	defer r.Close()
	if *program != "" {
		r.Program = *program
	}
	totals, sets := map[string]score{}, []string{}
	for _, p := range list.Project {
		if flag.NArg() > 1 && !slices.Contains(flag.Args()[1:], p.name()) {
			continue
		}
		c := newClone(r, flag.Arg(0), p)
		s := p.score(c.gates())
		if !slices.Contains(sets, p.Set) {
			sets = append(sets, p.Set)
		}
		total := totals[p.Set]
		totals[p.Set] = score{total.found + s.found, total.checks + s.checks, total.wrong + s.wrong}
		if *run {
			fmt.Println("    " + c.runPlan(p))
		}
		rig.Check(os.RemoveAll(c.dir))
	}
	for _, set := range sets {
		s := totals[set]
		fmt.Printf("The %s set: %d of %d checks found, and %d gates that should not run.\n", set, s.found, s.checks, s.wrong)
	}
}

func (p project) score(gates []string) score {
	s := score{checks: len(p.Checks)}
	var notes []string
	left := slices.Clone(gates)
	for _, pattern := range p.Checks {
		if i := slices.IndexFunc(left, regexp.MustCompile(pattern).MatchString); i >= 0 {
			s.found++
			left = slices.Delete(left, i, i+1)
		} else {
			notes = append(notes, "missed: "+pattern)
		}
	}
	for _, gate := range left {
		if !slices.ContainsFunc(p.Allowed, func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(gate) }) {
			s.wrong++
			notes = append(notes, "should not run: "+gate)
		}
	}
	fmt.Println(strings.Join(append([]string{fmt.Sprintf("%s: %d of %d", p.name(), s.found, s.checks)}, notes...), "\n    "))
	return s
}

// clone is a fresh copy of a project, with nothing installed.
type clone struct {
	program, dir string
	env          []string
}

// passedOn are the variables by which toolchains find themselves and their registries.
var passedOn = regexp.MustCompile(`(?i)^(?:GO(?:CACHE|PROXY|FLAGS|SUMDB|TOOLCHAIN)|JAVA_HOME|RUSTUP_HOME|PYENV_ROOT|` +
	`npm_config_registry|PIP_INDEX_URL|UV_(?:DEFAULT_INDEX|INDEX_URL|NATIVE_TLS)|\w*_PROXY|SSL_CERT_FILE|\w*_CA_(?:CERTS|BUNDLE)|PIP_CERT)=`)

func newClone(r rig.Rig, projects string, p project) clone {
	dir, env := r.Place()
	for _, pair := range os.Environ() {
		if passedOn.MatchString(pair) {
			env = append(env, pair)
		}
	}
	c := clone{program: r.Program, dir: dir, env: env}
	rig.Run(exec.Command("git", "clone", "--quiet", filepath.Join(projects, p.name()), filepath.Join(dir, "repo")))
	rig.Run(c.command("git", "checkout", "--quiet", "-B", "work", p.Commit))
	rig.Write(dir, p.planAndAgent())
	return c
}

func (c clone) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = filepath.Join(c.dir, "repo"), c.env
	return cmd
}

func (c clone) ask(answer any, args ...string) {
	out, err := c.command(append([]string{c.program}, args...)...).Output()
	if json.Unmarshal(out, answer) != nil {
		log.Fatalf("gatekeeper %s: %v\n%s", args, err, out)
	}
}

// gates returns the commands that a dry run lists.
func (c clone) gates() (commands []string) {
	var preview struct{ Gates []struct{ Run string } }
	c.ask(&preview, "run", "../plan.md", "--dry-run", "--json")
	for _, gate := range preview.Gates {
		commands = append(commands, gate.Run)
	}
	return commands
}
