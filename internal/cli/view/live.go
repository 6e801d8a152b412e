package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

const frameInterval = 120 * time.Millisecond

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// live is a step list that redraws itself.
type live struct {
	out     Output
	program *tea.Program
	done    chan struct{}
	// final is the list as it last stood.
	final liveModel
}

func startLive(out Output) *live {
	// With no input the terminal stays in its usual mode, so Ctrl-C is an ordinary SIGINT.
	program := tea.NewProgram(liveModel{out: out, width: 80, height: 24}, tea.WithOutput(out.file), tea.WithInput(nil),
		tea.WithoutSignalHandler(), tea.WithFPS(15))
	l := &live{out: out, program: program, done: make(chan struct{})}
	go func() {
		defer close(l.done)
		model, _ := program.Run() // A terminal that has gone away leaves the run to go on unseen.
		l.final, _ = model.(liveModel)
	}()
	return l
}

func (l *live) send(update liveUpdate) { l.program.Send(update) }

// print goes through Send, which unlike the program's own Println cannot block once it has ended.
func (l *live) print(lines []string) { l.program.Send(tea.Println(strings.Join(lines, "\n"))()) }

// stop replaces the redrawn list, which is cut to the window, with the whole of it as plain lines.
func (l *live) stop() {
	l.program.Send(liveEnd{})
	<-l.done
	if l.final.sawAttempt {
		l.out.Line("")
		for _, step := range l.final.status.Steps {
			l.out.write(l.final.stepLine(step))
		}
	}
}

type (
	// liveUpdate is an event, with the run's status after it if that may have changed.
	liveUpdate struct {
		event  record.Event
		status *summary.Status
	}
	liveTick struct{}
	liveEnd  struct{}
)

type liveModel struct {
	out           Output
	width, height int
	frame         int
	ended         bool

	status   summary.Status
	statusAt time.Time
	// attemptAt is when the attempt in hand began, or zero between attempts.
	attemptAt  time.Time
	sawAttempt bool
	action     string
	gates      []string
}

func tick() tea.Cmd {
	return tea.Tick(frameInterval, func(time.Time) tea.Msg { return liveTick{} })
}

func (m liveModel) Init() tea.Cmd { return tick() }

func (m liveModel) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case liveTick:
		m.frame++
		return m, tick()
	case liveEnd:
		m.ended = true
		return m, tea.Quit
	case liveUpdate:
		if msg.status != nil {
			m.status, m.statusAt = *msg.status, time.Now()
		}
		m.apply(msg.event)
	}
	return m, nil
}

func (m *liveModel) apply(e record.Event) {
	switch e.Kind {
	case record.EventAttemptStarted:
		m.attemptAt, m.sawAttempt, m.action, m.gates = e.Time, true, "starting the agent", nil
	case record.EventAgentText, record.EventToolCall:
		m.action = cmp.Or(text.Line(e.Text, 300), m.action)
	case record.EventGateStarted:
		m.action = "running " + text.Line(e.Text, 200)
	case record.EventGateFinished:
		if m.action = ""; e.Step != 0 {
			m.gates = append(m.gates, m.out.gateLine(record.GateStatus(e.Status), e.Text))
		}
	case record.EventAttemptFinished, record.EventStepSettled, record.EventRunStopped:
		m.attemptAt, m.action, m.gates = time.Time{}, "", nil
	default:
	}
}

func (m liveModel) spin() string { return string(spinner[m.frame%len(spinner)]) }

func (m liveModel) stepLine(step summary.Step) string {
	symbol, colour := Symbol(step.State), faint
	var facts []string
	switch step.State {
	case record.StepRunning:
		symbol, colour = m.spin(), cyan
		if !m.attemptAt.IsZero() {
			step.Seconds += time.Since(m.attemptAt).Seconds()
		}
		facts = append(facts, fmt.Sprintf("attempt %d/%d", step.Attempts, step.Allowance))
	case record.StepCompleted:
		colour = green
	case record.StepFailed:
		colour = red
	case record.StepManual, record.StepSkipped:
		colour = yellow
	default:
	}
	if step.Commit != "" {
		facts = append(facts, text.ShortCommit(step.Commit))
	}
	if words := step.StateWithFlags(); !slices.Contains([]string{"completed", "running", "pending"}, words) {
		facts = append(facts, strings.TrimPrefix(words, "completed, "))
	}
	if step.Attempts > 1 && step.State != record.StepRunning {
		facts = append(facts, text.Count(step.Attempts, "attempt"))
	}
	if step.Seconds > 0 {
		facts = append(facts, summary.Duration(step.Seconds))
	}
	if step.CostUSD != nil {
		facts = append(facts, step.CostPhrase())
	}
	detail := strings.Join(facts, " · ")
	title := ansi.Truncate(text.Line(fmt.Sprintf("%d. %s", step.Position, step.Title), 200),
		max(16, m.width-ansi.StringWidth(detail)-5), "…")
	return strings.TrimRight(m.out.paint(colour, symbol)+" "+m.out.paint(plain, title)+"  "+m.out.paint(faint, detail), " ")
}

// activity describes what is happening now.
func (m liveModel) activity() []string {
	lines := slices.Clone(m.gates[max(0, len(m.gates)-max(1, m.height/4)):])
	switch {
	case m.status.State == record.RunWaiting:
		lines = append(lines, m.out.paint(yellow, countdown(m.status)))
	case m.action != "":
		lines = append(lines, m.out.paint(faint, m.action))
	}
	for i := range lines {
		lines[i] = "    " + lines[i]
	}
	return lines
}

func (m liveModel) View() tea.View {
	steps := m.status.Steps
	switch {
	case m.ended || len(steps) == 0:
		return tea.NewView("")
	case !m.sawAttempt:
		return tea.NewView(ansi.Truncate("  "+m.out.paint(cyan, m.spin())+" "+m.out.paint(faint, m.action), m.width, "…"))
	}
	current := currentIn(steps)
	activity := m.activity()
	room := max(1, m.height-len(activity)-4)
	first := max(0, min(current-room/2, len(steps)-room))
	lines := []string{""}
	for i := first; i < min(first+room, len(steps)); i++ {
		if lines = append(lines, m.stepLine(steps[i])); i == current {
			lines = append(lines, activity...)
		}
	}
	footer := fmt.Sprintf("%d/%d steps · %s", m.status.Count(record.StepCompleted), len(steps),
		summary.Duration(m.status.Seconds+time.Since(m.statusAt).Seconds()))
	if m.status.CostUSD != nil {
		footer += " · " + m.status.CostPhrase()
	}
	lines = append(lines, "", m.out.paint(faint, footer+" · Ctrl-C pauses"))
	for i := range lines {
		lines[i] = ansi.Truncate(lines[i], m.width, "…")
	}
	return tea.NewView(strings.Join(lines, "\n"))
}

// currentIn returns the index of the step that activity is shown under. An earlier one may have
// been set aside, or may wait for a later one.
func currentIn(steps []summary.Step) int {
	if running := slices.IndexFunc(steps, func(s summary.Step) bool { return s.State == record.StepRunning }); running >= 0 {
		return running
	}
	if open := slices.IndexFunc(steps, func(s summary.Step) bool { return !s.State.Settled() && s.Reason == "" }); open >= 0 {
		return open
	}
	return len(steps) - 1
}
