package plan

import (
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// Command is a shell line that the plan gives as a check.
type Command struct {
	Run string `json:"run"`
	// Line counts from 1.
	Line int `json:"line"`
}

// programs start a line that is taken for a command even where it is not marked as code.
var programs = vocabularyOf(`bash, sh, test, true, false, exit, echo, cd, cat, ls, grep, rg, diff, cmp, find, touch, curl, git, make, just, task, cmake, ctest,
	bazel, go, gofmt, golangci-lint, cargo, npm, npx, pnpm, yarn, bun, deno, node, tsc, eslint, jest, vitest, python, python3, pytest, uv, poetry, tox, ruff,
	mypy, mvn, gradle, dotnet, bundle, rake, rspec, mix, composer, php, swift, flutter, dart, docker, shellcheck`)

var (
	quoted      = text.Pattern(`"[^"]*"|'[^']*'`)
	proseWord   = text.Pattern(`(?i)(?:^|\s)(?:the|sure|that|must|should|passes|pass|succeeds|is|are|to|and|with|for|of|green|works)(?:\s|$)|[a-z]\.$`)
	scriptStart = text.Pattern(`^(?:\.{0,2}/\S|[\w./-]+\.sh(?:\s|$)|[!\[(]\s|[A-Z_]+=\S*\s)`)
	placeholder = text.Pattern(`(?:^|[\s=/])<[a-zA-Z][\w-]*>|\s\.\.\.(?:\s|$)|^\[[a-zA-Z]`)
	fileName    = text.Pattern(`^\S+\.\w+$`)
	// leadIn is all that may stand before a command: "Run", or a name such as "Lint:".
	leadIn  = text.Pattern(`(?i)^(?:\|[^|]*\||[^.]{0,50}(?::|\s[-–—])[*_]*)?\s*(?:run|execute)?[\s*_]*$`)
	joining = text.Pattern(`(?i)^[\s,;]*(?:and|then|and then|&&)?\s*$`)

	failure = text.Pattern(`(?i)\bfail|\bred\b|non-?zero|exits? (?:with )?(?:code |status )?[1-9]|\bno (?:matches|results|hits)|(?:finds?|returns?|match(?:es)?) nothing|失败|失敗|пада|упа[сд]`)
	denial  = text.Pattern(`(?i)(?:\b(?:not|never|no|0|zero|without|if|unless|on|any)|n't)\s+(?:\w+\s+){0,2}(?:fail|red\b)|--?[\w-]*fail|fail\w*\s+(?:if|when|on|unless|below|under)\b`)
	// forbidden marks a command that is named in order to be left alone.
	forbidden = text.Pattern(`(?i)\b(?:do not|don't|never)\s+(?:run|use)|\bmanual(?:ly)?\b|\bby hand\b|\boptional\b`)
	// sharesState marks a line of a script that means nothing apart from the others.
	sharesState = text.Pattern(`^(?:(?:cd|pushd|export|source|set|\.)\s[^&]*$|\w+=(?:\S*|\$\(.*\)|".*")$|(?:if|for|while|case|until|function)\s)|<<|[{(]$`)
)

func notToRun(remark string) bool {
	return failure().MatchString(denial().ReplaceAllString(remark, "")) || forbidden().MatchString(remark)
}

func startsLikeCommand(s string) bool {
	program, _, _ := strings.Cut(s, " ")
	return programs[strings.ReplaceAll(program, "-", " ")] || scriptStart().MatchString(s)
}

// commandsOf divides a field into the commands to run, and what is left for a person to check.
func (d *document) commandsOf(f field) (commands []Command, unchecked []string) {
	for i, e := range f.entries {
		var run, left []string
		if e.code {
			run, left = d.commandsInCode(e.line)
		} else if run = commandsInText(e.text); run == nil && !strings.HasSuffix(e.text, ":") {
			left = []string{e.text}
		}
		introduction := ""
		if i > 0 && strings.HasSuffix(f.entries[i-1].text, ":") {
			introduction = f.entries[i-1].text
		}
		if len(run) > 0 && (notToRun(introduction) || notToRun(d.expectation(e))) {
			run, left = nil, append(left, run...)
		}
		for _, line := range run {
			commands = append(commands, Command{Run: line, Line: e.line + 1})
		}
		if unchecked = append(unchecked, left...); f.name == gateField && len(left) > 0 {
			d.remark(RemarkDoubt, e.line, "this gate is not run, since it reads as prose or is expected to fail; a command that must pass goes alone in backticks")
		}
	}
	return commands, unchecked
}

// expectation returns a line such as "Expected: FAIL" that follows an entry.
func (d *document) expectation(e entry) string {
	next := e.line + 1
	if e.code {
		next = d.fences[e.line].end
	}
	for _, line := range d.lines[next:min(next+2, len(d.lines))] {
		if line = strings.TrimLeft(line, " \t-*_>"); strings.HasPrefix(strings.ToLower(line), "expect") {
			return line
		} else if line != "" {
			break
		}
	}
	return ""
}

func commandsInText(s string) (commands []string) {
	spans := codeSpan().FindAllStringIndex(s, -1)
	if spans == nil {
		words := quoted().ReplaceAllString(s, "")
		_, remark, _ := strings.Cut(strings.ReplaceAll(words, " (", " #"), " #")
		if !startsLikeCommand(s) || proseWord().MatchString(words) || placeholder().MatchString(words) || notToRun(remark) ||
			strings.Contains(words, " (") {
			return nil
		}
		return []string{s}
	}
	if !leadIn().MatchString(narrow(s[:spans[0][0]])) || notToRun(codeSpan().ReplaceAllString(s, "")) {
		return nil
	}
	for i, span := range spans {
		if i > 0 && !joining().MatchString(s[spans[i-1][1]:span[0]]) {
			break
		}
		command := strings.TrimPrefix(strings.TrimSpace(strings.Trim(s[span[0]:span[1]], "`")), "$ ")
		// In "`README.md` names the flag", the code is the subject of a sentence.
		rest := strings.TrimLeft(s[span[1]:], " *_.|")
		alone := rest == "" || strings.ContainsAny(rest[:1], "-(#:,") || strings.HasPrefix(rest, "—") ||
			strings.HasPrefix(rest, "–")
		_, comment, _ := strings.Cut(command, " # ")
		if command == "" || placeholder().MatchString(quoted().ReplaceAllString(command, "")) || notToRun(comment) ||
			!startsLikeCommand(command) && (!alone || fileName().MatchString(command)) {
			return nil
		}
		commands = append(commands, command)
	}
	return commands
}

// commandsInCode makes a command of each line of a shell block, or one of the whole if its lines
// depend on each other.
func (d *document) commandsInCode(start int) (commands, left []string) {
	f := d.fences[start]
	lines := d.lines[start+1 : max(start+1, f.end-1)]
	if closing, closed := d.fenceAt(f.end - 1); !closed || closing.info != "" ||
		!slices.Contains([]string{"", "sh", "bash", "shell", "zsh", "console", "shell-session"}, f.language()) {
		return nil, nil
	}
	prompted := slices.ContainsFunc(lines, func(line string) bool {
		return strings.HasPrefix(strings.TrimSpace(line), "$ ")
	})
	var script []string
	var comment string
	for i := 0; i < len(lines); i++ {
		line, hasPrompt := strings.CutPrefix(strings.TrimSpace(lines[i]), "$ ")
		first := i
		for i+1 < len(lines) && continues(lines[i]) {
			i++
		}
		line = strings.Join(append([]string{line}, lines[first+1:i+1]...), "\n")
		_, trailing, _ := strings.Cut(quoted().ReplaceAllString(line, ""), " #")
		if i+1 < len(lines) && strings.HasPrefix(strings.ToLower(strings.TrimLeft(lines[i+1], " #")), "expect") {
			trailing += " " + lines[i+1]
		}
		switch {
		case strings.HasPrefix(line, "#"):
			comment = line
			continue
		case line == "", prompted && !hasPrompt:
		case notToRun(comment), notToRun(trailing), placeholder().MatchString(quoted().ReplaceAllString(line, "")):
			left = append(left, line)
		default:
			script = append(script, line)
		}
		comment = ""
	}
	if len(script) > 1 && slices.ContainsFunc(script, sharesState().MatchString) {
		if left == nil && !prompted {
			script = dedent(lines, f.indent)
		}
		return []string{"set -e\n" + strings.Join(script, "\n")}, left
	}
	return script, left
}

func continues(line string) bool {
	return !strings.HasPrefix(strings.TrimSpace(line), "#") &&
		(strings.HasSuffix(line, `\`) || strings.HasSuffix(line, "&&") || strings.HasSuffix(line, "|"))
}

func dedent(lines []string, width int) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = line[min(width, len(line)-len(strings.TrimLeft(line, " "))):]
	}
	return out
}
