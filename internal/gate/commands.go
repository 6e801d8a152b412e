package gate

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"mvdan.cc/sh/v3/syntax"

	"gatekeeper/internal/text"
)

// command is one of those that a gate runs in turn, in a form that can run by itself.
type command struct {
	// setUp are the statements before it that only change the shell, such as cd and export.
	setUp []string
	text  string
	// dir is absolute.
	dir string
}

func (c command) line() string { return strings.Join(append(slices.Clone(c.setUp), c.text), " && ") }

// call returns the tool that the command runs, if that is all it does.
func (c command) call() (call, bool) {
	statements := statementsOf(c.text)
	calls := callsIn(c.text, c.dir)
	if len(statements) != 1 || len(calls) != 1 {
		return call{}, false
	}
	_, isPlain := statements[0].Cmd.(*syntax.CallExpr)
	return calls[0], isPlain && !statements[0].Negated
}

// withWords returns the command with more words after one of its call's.
func (c command) withWords(own call, after int, words ...string) command {
	at := own.ends[after]
	c.text = c.text[:at] + " " + shellquote.Join(words...) + c.text[at:]
	return c
}

// statementsOf returns the statements of a line, with those joined by && taken apart.
func statementsOf(line string) []*syntax.Stmt {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	var statements []*syntax.Stmt
	var add func(*syntax.Stmt)
	add = func(s *syntax.Stmt) {
		if both, isPair := s.Cmd.(*syntax.BinaryCmd); isPair && both.Op == syntax.AndStmt && len(s.Redirs) == 0 {
			add(both.X)
			add(both.Y)
		} else {
			statements = append(statements, s)
		}
	}
	for _, s := range file.Stmts {
		add(s)
	}
	return statements
}

var (
	// changesShell matches the statements that later ones depend on.
	changesShell = regexp.MustCompile(`^(?:(?:cd|export|set|unset|source|\.|umask|ulimit|readonly)\s|\w+=(?:"[^"]*"|'[^']*'|\$\([^)]*\)|\S*)$|\w+ ?\(\))`)
	// needsItsShell matches what would mean something else in a shell of its own.
	needsItsShell = regexp.MustCompile(`\$[0-9?@*!#]|\$\{?BASH|\btrap\b|<<|(?m:[^&]&\s*$)|\b(?:exit|pushd|pipefail)\b|\[\[`)
)

// commandsOf takes a line apart, and the package scripts and plain shell scripts that it runs.
// A line that cannot be taken apart is one command.
func commandsOf(line, dir string) []command { return expand(command{text: line, dir: dir}, 0) }

func expand(whole command, depth int) []command {
	const deepest = 5
	statements := statementsOf(whole.text)
	if depth > deepest || len(statements) == 0 || needsItsShell.MatchString(whole.text) {
		return []command{whole}
	}
	var commands []command
	next := whole
	for _, s := range statements {
		next.text = strings.TrimRight(whole.text[s.Pos().Offset():s.End().Offset()], "; ")
		if subshell, is := s.Cmd.(*syntax.Subshell); is && len(s.Redirs) == 0 && !s.Negated {
			next.text = whole.text[subshell.Lparen.Offset()+1 : subshell.Rparen.Offset()]
			commands = append(commands, expand(next, depth+1)...)
			continue
		}
		if !changesShell.MatchString(next.text) {
			commands = append(commands, next.expandScript(depth)...)
			continue
		}
		next.setUp = append(slices.Clone(next.setUp), next.text)
		if words, _ := shellquote.Split(next.text); len(words) == 2 && words[0] == "cd" {
			next.dir = filepath.Join(next.dir, words[1])
		}
	}
	return commands
}

var packageManagers = []string{"npm", "pnpm", "yarn", "bun"}

// expandScript returns the commands of the script that a command runs, or else the command itself.
func (c command) expandScript(depth int) []command {
	own, isCall := c.call()
	if !isCall || own.starts[0] > 0 {
		return []command{c}
	}
	inner := c
	if script := shellScript(own); script != "" && !needsItsShell.MatchString(script) {
		inner.text = script
		return expand(inner, depth+1)
	}
	name, arguments := scriptName(own)
	scripts := (&project{root: c.dir}).packageJSON("").Scripts
	if scripts[name] == "" {
		return []command{c}
	}
	inner.setUp = append(slices.Clone(c.setUp), "export PATH="+installedPrograms(c.dir)+`"$PATH"`)
	var commands []command
	for _, inner.text = range []string{scripts["pre"+name], strings.TrimSpace(scripts[name] + " " + arguments), scripts["post"+name]} {
		if inner.text != "" {
			commands = append(commands, expand(inner, depth+1)...)
		}
	}
	return commands
}

// scriptName returns the package script that a call runs, and the arguments that it passes on.
func scriptName(c call) (name, arguments string) {
	if !slices.Contains(packageManagers, c.words[0]) || len(c.words) < 2 || c.words[0] == "bun" && c.words[1] != "run" {
		return "", ""
	}
	words := slices.DeleteFunc(slices.Clone(c.words[1:]), func(word string) bool {
		return word == "--silent" || word == "-s"
	})
	if len(words) > 1 && (words[0] == "run" || words[0] == "run-script") {
		words = words[1:]
	}
	switch {
	case len(words) == 0:
		return "", ""
	case len(words) == 1:
		return words[0], ""
	case words[1] == "--":
		return words[0], shellquote.Join(words[2:]...)
	}
	return "", ""
}

// installedPrograms returns the folders that a package manager puts before the PATH, each with its colon.
func installedPrograms(dir string) (folders string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		bin := filepath.Join(dir, "node_modules", ".bin")
		if _, err := os.Stat(bin); err == nil {
			folders += shellquote.Join(bin) + ":"
		}
	}
	return folders
}

var shellShebang = regexp.MustCompile(`^#!.*\b(?:ba)?sh\b`)

// shellScript returns the text of the project's shell script that a call runs with no arguments.
func shellScript(c call) string {
	named := len(c.words) == 2 && slices.Contains([]string{"sh", "bash"}, path.Base(c.words[0]))
	if !named && (len(c.words) > 1 || !strings.Contains(c.words[0], "/")) {
		return ""
	}
	script := text.ReadOrEmpty(filepath.Join(c.dir, c.words[len(c.words)-1]))
	if named || shellShebang.MatchString(script) {
		return script
	}
	return ""
}
