package ci

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"gatekeeper/internal/text"
)

// scope is where a command runs, and where it was written.
type scope struct {
	// dir is relative to the root, which is "".
	dir   string
	env   map[string]string
	place Place
}

// command is a part of a script that can run by itself.
type command struct {
	text string
	scope
	// calls are the programs that it starts.
	calls []call
	// simple says that it is one call and no more, and mayFail that the script ignores its failure.
	simple, mayFail bool
	// needsBash says that it is more than a line for /bin/sh.
	needsBash bool
	// unset is a variable that it reads and that nothing here sets, if there is one.
	unset string
}

func joinDir(dir, relative string) string {
	if rest, fromRoot := strings.CutPrefix(relative, rootMark); fromRoot {
		dir, relative = "", "."+rest
	}
	if !path.IsAbs(relative) {
		relative = path.Join(dir, relative)
	}
	if relative == "." {
		return ""
	}
	return relative
}

// splitter cuts a script into commands, and follows the folder and the variables that it sets.
type splitter struct {
	source string
	scope
	commands []command
}

// splitScript returns a script's commands. One that cannot be parsed is a single command with no calls.
func splitScript(script string, s scope) []command { return split(script, s).commands }

// scopeAfter returns the folder and the variables that a script leaves its shell with.
func scopeAfter(script string, s scope) scope { return split(script, s).scope }

func split(script string, s scope) *splitter {
	sp := &splitter{source: script, scope: s}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		sp.commands = []command{{text: strings.TrimSpace(script), scope: s}}
		return sp
	}
	for i, statement := range file.Stmts {
		if keepsState(statement) {
			sp.add(file.Stmts[i:]...)
			break
		}
		sp.statement(statement)
	}
	return sp
}

// keepsState reports whether the statements after this one may depend on it in a way that cannot be followed.
func keepsState(statement *syntax.Stmt) bool {
	switch c := statement.Cmd.(type) {
	case *syntax.FuncDecl:
		return true
	case *syntax.CallExpr:
		return len(c.Args) == 0 && len(callsUnder(statement, "")) > 0 || len(c.Args) == 2 && c.Args[1].Lit() == "+e"
	}
	return false
}

func (sp *splitter) statement(statement *syntax.Stmt) {
	plain := !statement.Negated && !statement.Background && len(statement.Redirs) == 0
	switch c := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		if plain && c.Op == syntax.AndStmt && !isCondition(c.X) {
			sp.statement(c.X)
			sp.statement(c.Y)
			return
		}
	case *syntax.Subshell:
		if plain {
			outer := sp.scope
			for _, inner := range c.Stmts {
				sp.statement(inner)
			}
			sp.scope = outer
			return
		}
	case *syntax.IfClause:
		if branch, known := sp.branchOf(c); known && plain {
			for _, inner := range branch {
				sp.statement(inner)
			}
			return
		}
	case *syntax.DeclClause:
		sp.assign(c.Args)
		return
	case *syntax.CallExpr:
		if len(c.Args) == 0 {
			sp.assign(c.Assigns)
			return
		}
		if program := c.Args[0].Lit(); len(c.Args) == 2 && (program == "cd" || program == "pushd") {
			sp.dir = joinDir(sp.dir, sp.value(c.Args[1]))
			return
		}
	}
	sp.add(statement)
}

// branchOf returns the statements that an `if` runs, where its conditions only compare two known values.
func (sp *splitter) branchOf(clause *syntax.IfClause) (branch []*syntax.Stmt, known bool) {
	for ; clause != nil; clause = clause.Else {
		if len(clause.Cond) == 0 {
			return clause.Then, true
		}
		test, isCall := clause.Cond[0].Cmd.(*syntax.CallExpr)
		if !isCall || len(clause.Cond) > 1 || clause.Cond[0].Negated || len(test.Args) != 5 || test.Args[0].Lit() != "[" {
			return nil, false
		}
		left, operator, right := sp.value(test.Args[1]), test.Args[2].Lit(), sp.value(test.Args[3])
		if strings.Contains(left+right, unknownOpen) || !slices.Contains([]string{"=", "==", "!="}, operator) {
			return nil, false
		}
		if (left == right) == (operator != "!=") {
			return clause.Then, true
		}
	}
	return nil, true
}

func isCondition(statement *syntax.Stmt) bool {
	if c, isCall := statement.Cmd.(*syntax.CallExpr); isCall && len(c.Args) > 0 {
		return c.Args[0].Lit() == "["
	}
	_, isTest := statement.Cmd.(*syntax.TestClause)
	return isTest
}

func (sp *splitter) assign(assignments []*syntax.Assign) {
	env := map[string]string{}
	maps.Copy(env, sp.env)
	for _, a := range assignments {
		if a.Name != nil && a.Value != nil {
			env[a.Name.Value] = sp.value(a.Value)
		}
	}
	sp.env = env
}

// value returns a word as the shell would expand it.
func (sp *splitter) value(word *syntax.Word) string {
	value, err := expand.Literal(&expand.Config{Env: expand.FuncEnviron(func(name string) string {
		if value, known := sp.lookUp(name); known || name == "IFS" {
			return value
		}
		return unknownOpen + name + unknownClose
	})}, word)
	if err != nil {
		return unknownOpen + "a command's output" + unknownClose
	}
	return value
}

func (s scope) lookUp(name string) (string, bool) {
	switch name {
	case "GITHUB_WORKSPACE", "CI_PROJECT_DIR":
		return rootMark, true
	case "PWD":
		return path.Join(rootMark, s.dir), true
	}
	value, known := s.env[name]
	return value, known && !strings.Contains(value, "$")
}

var (
	ignoresFailure = text.Pattern(`\|\|\s*(?:true|:|exit 0|echo [^;&|]*)$|--exit-zero\b`)
	// ambient are the variables that any shell has, and those in lower case, which scripts keep for their own use.
	ambient = text.Pattern(`^(?:HOME|PATH|PWD|USER|TMPDIR|CI|PIPESTATUS|[^A-Z].*)$`)
	inert   = text.Pattern(`^[\w./:=,@+ ‹›-]*$`)
)

// add makes one command of some statements, with the values of the variables that they read written in.
func (sp *splitter) add(statements ...*syntax.Stmt) {
	first, last := statements[0], statements[len(statements)-1]
	c := command{scope: sp.scope}
	c.place.Line += int(first.Pos().Line()) - 1
	c.text, c.unset = sp.substitute(statements)
	c.text = strings.TrimSuffix(strings.TrimSpace(continuation().ReplaceAllString(c.text, " ")), ";")
	c.mayFail = last.Background || len(statements) == 1 && ignoresFailure().MatchString(c.text)
	_, isCall := first.Cmd.(*syntax.CallExpr)
	if file, err := syntax.NewParser().Parse(strings.NewReader(c.text), ""); err == nil {
		c.calls = callsUnder(file, c.text)
	}
	c.simple = isCall && len(statements) == 1 && len(c.calls) == 1 && !first.Negated && len(first.Redirs) == 0
	_, notPOSIX := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(c.text), "")
	c.needsBash = notPOSIX != nil || !c.simple && strings.ContainsAny(c.text, "\n|;[")
	sp.commands = append(sp.commands, c)
}

var continuation = text.Pattern(`\s*\\\n\s*`)

func (sp *splitter) substitute(statements []*syntax.Stmt) (text, unset string) {
	var out strings.Builder
	var assigned []string
	from := statements[0].Pos().Offset()
	end := from
	for _, statement := range statements {
		syntax.Walk(statement, func(n syntax.Node) bool {
			if n != nil {
				end = max(end, n.End().Offset())
			}
			switch n := n.(type) {
			case *syntax.Assign:
				if n.Name != nil {
					assigned = append(assigned, n.Name.Value)
				}
			case *syntax.WordIter:
				assigned = append(assigned, n.Name.Value)
			case *syntax.ParamExp:
				if n.Param == nil || n.Exp != nil || n.Repl != nil || n.Param.Value == "PWD" ||
					slices.Contains(assigned, n.Param.Value) {
					return false
				}
				value, known := sp.lookUp(n.Param.Value)
				if known && inert().MatchString(value) && n.Pos().Offset() >= from {
					out.WriteString(sp.source[from:n.Pos().Offset()] + value)
					from = n.End().Offset()
				} else if known || !ambient().MatchString(n.Param.Value) {
					unset = n.Param.Value
				}
				return false
			}
			return true
		})
	}
	end = min(end, uint(len(sp.source)))
	return out.String() + sp.source[min(from, end):end], unset
}

// callsUnder returns every call in a part of a script.
func callsUnder(root syntax.Node, source string) []call {
	var calls []call
	syntax.Walk(root, func(n syntax.Node) bool {
		c, isCall := n.(*syntax.CallExpr)
		if !isCall || len(c.Args) == 0 {
			return true
		}
		var words []string
		for _, assignment := range c.Assigns {
			words = append(words, written(assignment, source))
		}
		for _, arg := range c.Args {
			words = append(words, written(arg, source))
		}
		calls = append(calls, newCall(words))
		return true
	})
	return calls
}

func written(n syntax.Node, source string) string {
	if int(n.End().Offset()) > len(source) {
		return ""
	}
	return source[n.Pos().Offset():n.End().Offset()]
}
