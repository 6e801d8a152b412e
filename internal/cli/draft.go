package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"gatekeeper/internal/advisor"
	"gatekeeper/internal/author"
	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// drafting is one `plan draft`, from the idea to the saved file.
type drafting struct {
	*app
	project *control.Project
	request author.DraftRequest
	yes     bool
	usage   record.Usage
}

func (a *app) draftCommand() *cobra.Command {
	d := &drafting{app: a}
	var from, revise string
	cmd := a.withJSON(&cobra.Command{
		Use: `draft ["IDEA"]`, Short: "Have a read-only agent interview you and write a plan",
		Long: "A read-only agent looks at the code, asks a few questions, and writes a plan that passes `plan check`.\n" +
			"You can then have it revised in words. It is saved as a new file, and overwrites nothing.",
		Example: `  gatekeeper plan draft "Let users reset their password"
  gatekeeper plan draft --from prd.md --yes
  gatekeeper plan draft --revise password-reset "Split step 3"`,
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) (err error) {
			d.project, d.request.Observe = p, a.err.Event
			switch words := strings.Join(args, " "); {
			case revise != "" && words == "":
				return usagef(`say how the plan should change, as in: gatekeeper plan draft --revise %s "Split step 2"`, revise)
			case revise != "":
				d.request.Change = words
				d.request.Plan, err = author.NewWriter(p).PlanToRevise(revise)
			case words == "" && from == "":
				return usagef("say what to plan, in a few words or with --from FILE")
			case !d.yes && !a.canAsk():
				return usagef("the interview needs a terminal; add --yes to take the agent's assumptions instead")
			default:
				d.request.Idea, d.request.Interview = words, true
			}
			if from != "" && err == nil {
				d.request.Document, err = readSource(from)
			}
			if err != nil {
				return err
			}
			return d.run(ctx)
		}),
	})
	f := cmd.Flags()
	f.StringVar(&from, "from", "", "plan from a document in `FILE`, such as a PRD")
	f.StringVar(&revise, "revise", "", "write a new version of `PLAN`, changed as the words say")
	f.BoolVarP(&d.yes, "yes", "y", false, "ask nothing: take the agent's assumptions, and list them")
	f.StringVar(&d.request.Name, "name", "", "the plan's `NAME` or path, if not its title")
	agentFlag(cmd, &d.request.Agent, "the AGENT that drafts")
	f.StringVar(&d.request.Model, "model", "", "the agent's `MODEL`")
	return cmd
}

func (d *drafting) round(ctx context.Context, doing string) (author.Drafted, error) {
	d.err.Heading(doing)
	drafted, err := author.NewWriter(d.project).Draft(ctx, d.request)
	d.usage = d.usage.Plus(drafted.Usage)
	return drafted, err
}

func (d *drafting) run(ctx context.Context) error {
	drafted, err := d.round(ctx, "The agent is reading the code.")
	if err == nil && len(drafted.Questions) > 0 {
		if err = d.interview(ctx, drafted.Questions); err == nil {
			drafted, err = d.round(ctx, "The agent is writing the plan.")
		}
	}
	if err != nil {
		return err
	}
	assumptions := drafted.Assumptions
	if d.yes || !d.canAsk() {
		d.show(drafted)
	} else if drafted, err = d.revise(ctx, drafted); err != nil {
		return err
	}
	d.err.Line("The draft's cost: " + text.Cost(d.usage.CostUSD) + ".")
	return d.saveNew(d.project, author.NewWriter(d.project).WithFreeName(drafted.Unsaved), map[string]any{
		"assumptions": orEmpty(assumptions), "cost_usd": d.usage.CostUSD,
	})
}

func (d *drafting) interview(ctx context.Context, questions []advisor.Question) error {
	d.request.Interview = false
	for i, q := range questions {
		answer := q.Assume()
		if !d.yes {
			d.err.Heading(fmt.Sprintf("\nQuestion %d of %d: %s", i+1, len(questions), text.Line(q.Question, 2000)))
			for j, suggestion := range q.Suggestions {
				d.err.Indented(fmt.Sprintf("%d. %s", j+1, text.Line(suggestion, 2000)))
			}
			typed, ok := view.AskWords(ctx, d.err, "A number or your own words [1]:")
			if !ok {
				return errNoAnswer
			}
			if n, err := strconv.Atoi(cmp.Or(typed, "1")); err == nil && n >= 1 && n <= len(q.Suggestions) {
				typed = q.Suggestions[n-1]
			}
			answer.Answer, answer.Assumed = typed, false
		}
		d.request.Answers = append(d.request.Answers, answer)
	}
	return nil
}

// revise goes round until the user is content. Only "q" throws a draft away: an interruption or a
// failed revision leaves the last one to be saved.
func (d *drafting) revise(ctx context.Context, drafted author.Drafted) (author.Drafted, error) {
	for {
		d.out.Line("\n" + drafted.Text)
		d.showCommands(drafted.Unsaved)
		change, ok := view.AskWords(ctx, d.err, "Say what to change, or press Enter to save it (q to discard it):")
		switch strings.ToLower(change) {
		case "q":
			return drafted, errors.New("the draft was discarded")
		case "", "y", "yes":
			ok = false
		}
		if !ok {
			return drafted, nil
		}
		d.request.Plan, d.request.Change, d.request.Interview = drafted.Text, change, false
		switch revised, err := d.round(ctx, "The agent is revising the plan."); {
		case err == nil:
			drafted = revised
		case ctx.Err() != nil:
			return drafted, nil //nolint:nilerr // What was drafted before the interruption is still saved.
		default:
			d.err.Warning("the plan was not revised: " + err.Error())
		}
	}
}

func (d *drafting) show(drafted author.Drafted) {
	if d.json {
		return
	}
	d.out.Heading(drafted.Plan.Title)
	d.out.Table(outline(drafted.Plan))
	if len(drafted.Assumptions) > 0 {
		d.out.Heading("Assumptions")
		d.out.Indented(drafted.Assumptions...)
	}
	d.showCommands(drafted.Unsaved)
}

func outline(p *plan.Plan) (rows [][]string) {
	for i, step := range p.Steps {
		rows = append(rows, []string{fmt.Sprint(i+1, "."), step.Title, step.Estimate, text.Paths(step.Files)})
	}
	return rows
}

// readSource reads a document to plan from. One that is too large even for a plan gets the draft's own remedy.
func readSource(path string) (string, error) {
	source, _, err := readDocument(path)
	if info, _ := os.Stat(path); err != nil && info != nil {
		return "", cmp.Or(author.CheckDraftSize(info.Size()), err)
	}
	return source, err
}
