package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

func (s *session) checkDelivery(origin *git.Repo) error {
	d := s.run.Delivery
	if (d.Merge || d.PullRequest) && (d.Target == "" || d.Target == s.run.Branch) {
		return errors.New("--merge and --pr need a run with a branch of its own; start from the branch that is to receive the work, with --branch NAME or --worktree")
	}
	if d.Merge {
		return workspace.CheckMerge(s.ctx, origin)
	}
	if !d.PullRequest {
		return nil
	}
	if _, err := proc.Find("gh", ""); err != nil {
		return fmt.Errorf("--pr opens the pull request with GitHub's CLI, but %w; install it and run `gh auth login`", err)
	}
	_, err := s.pushRemote(origin)
	return err
}

// deliver merges a finished run's branch or opens its pull request, if either was asked for.
func (s *session) deliver(ctx context.Context) error {
	switch d := s.run.Delivery; {
	case d.Merge && d.Merged == "":
		return s.merge(ctx)
	case d.PullRequest && d.URL == "":
		return s.openPullRequest(ctx)
	}
	return nil
}

func (s *session) merge(ctx context.Context) error {
	target := s.run.Delivery.Target
	tip, err := s.ws.Repo.Resolve(s.ctx, git.BranchRef(target))
	if err != nil {
		return err
	}
	if tip == "" {
		return s.pause(record.CauseDelivery, "the branch "+target+", which the run was to be merged into, does not exist", s.resumeRemedy("merge, once it does"))
	}
	if merged, err := s.ws.Repo.Contains(s.ctx, tip, s.run.Head); err != nil {
		return err
	} else if merged {
		return s.recordMerge(tip)
	}
	if err := s.checkCleanAt(s.run.Head); err != nil {
		return err
	}
	byHand := record.Remedy{Command: s.gitCommand("merge", target), Purpose: "merge it into the run's branch, put that right, and commit"}
	tree, conflicts, err := s.ws.MergedTree(s.ctx, tip, s.run.Head)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		return s.pause(record.CauseDelivery, fmt.Sprintf("merging %s into %s conflicts in %s; nothing was changed", s.run.Branch, target, text.Paths(conflicts)),
			byHand, s.resumeRemedy("then check and merge the result"))
	}
	results, err := s.gateMergedTree(ctx, tree)
	if err != nil {
		return err
	}
	if red := record.RedGates(results); len(red) > 0 {
		return s.pause(record.CauseDelivery, fmt.Sprintf("%s was not merged into %s: on the merged tree, %s", s.run.Branch, target, describeRed(red)),
			byHand, s.resumeRemedy("then check and merge the result")).with(red[0].Highlights(8)...)
	}
	commit := s.run.Head
	if ahead, err := s.ws.Repo.Contains(s.ctx, s.run.Head, tip); err != nil {
		return err
	} else if !ahead {
		if commit, err = s.ws.CreateCommit(s.ctx, tree, fmt.Sprintf("Merge branch '%s'\n", s.run.Branch), tip, s.run.Head); err != nil {
			return err
		}
	}
	if err := s.ws.FastForward(s.ctx, target, tip, commit); err != nil {
		if now, _ := s.ws.Repo.Resolve(s.ctx, git.BranchRef(target)); now != tip {
			s.notice("%s moved while the gates ran, so the merge is checked again.", target)
			return errInterrupted
		}
		return s.pause(record.CauseDelivery, fmt.Sprintf("the merged tree passed its gates, but %s could not be moved to it", target),
			s.resumeRemedy("merge, once that checkout is free and its changes are committed or stashed")).with(text.LastLines(err.Error(), 8)...)
	}
	return s.recordMerge(commit)
}

func (s *session) recordMerge(commit string) error {
	s.run.Delivery.Merged = commit
	s.notice("Merged %s into %s (%s).", s.run.Branch, s.run.Delivery.Target, text.ShortCommit(commit))
	if !s.run.InWorktree() {
		if err := workspace.SwitchBranch(s.ctx, s.ws.Repo, s.run.Delivery.Target); err != nil {
			s.warn("The checkout stays on %s: %v.", s.run.Branch, err)
		}
	} else if !s.originIsAway() {
		s.editPlan(s.run.Origin, func(file []byte) []byte { return plan.Tick(file, s.run.Plan, s.acceptedIDs()...) })
	}
	return nil
}

// gateMergedTree lays the merged files over the run's checkout, which has the project's
// dependencies installed, for as long as the gates take.
func (s *session) gateMergedTree(ctx context.Context, merged string) ([]record.GateResult, error) {
	own, err := s.headTree()
	if err != nil {
		return nil, err
	}
	// The user's uncommitted plan and config stay as they are.
	if merged, err = s.ws.Graft(s.ctx, merged, own, s.exempt); err != nil {
		return nil, err
	}
	if obstacles, err := s.ws.Obstacles(s.ctx, own, merged); err != nil {
		return nil, err
	} else if len(obstacles) > 0 {
		return nil, s.pause(record.CauseDelivery, "the merge would overwrite files that no commit holds: "+text.Paths(obstacles), s.resumeRemedy("merge, once you have moved them elsewhere"))
	}
	s.notice("Running the gates on the merge into %s.", s.run.Delivery.Target)
	s.run.Journal = record.Journal{Restoring: own, Gating: merged}
	if err := s.save(store.Change{}); err != nil {
		return nil, err
	}
	if err := s.ws.SwitchFiles(s.ctx, own, merged); err != nil {
		return nil, err
	}
	var results []record.GateResult
	runErr := cmp.Or(s.detectGates(mergeKey), s.ws.Stage(s.ctx, merged))
	if runErr == nil {
		results, runErr = s.runGates(ctx, &trial{})
	}
	s.dropGatesAddedBy(mergeKey)
	changes, err := s.ws.Compare(s.ctx, merged)
	if err != nil {
		return nil, err
	}
	if len(changes.Tracked) > 0 {
		results = append(results, rewrittenResult(changes.Tracked))
	}
	if err := s.discardLeftovers(nil, changes, changes.Tracked); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.ws.SwitchFiles(s.ctx, merged, own), s.ws.Stage(s.ctx, own)); err != nil {
		return nil, err
	}
	s.run.Journal = record.Journal{}
	return results, cmp.Or(s.save(store.Change{}), runErr)
}

// mergeKey stands for the merge where a step's key is wanted.
const mergeKey = -1

func (s *session) pushRemote(repo *git.Repo) (string, error) {
	for _, key := range []string{"remote.pushDefault", "branch." + s.run.Delivery.Target + ".remote"} {
		if remote, err := repo.Config(s.ctx, key); err != nil || remote != "" && remote != "." {
			return remote, err
		}
	}
	url, err := repo.Config(s.ctx, "remote.origin.url")
	if err == nil && url == "" {
		err = errors.New("--pr needs a remote to push to; add one with `git remote add origin URL`")
	}
	return "origin", err
}

var pullRequestURL = regexp.MustCompile(`https?://\S+/pull/\d+`)

func (s *session) openPullRequest(ctx context.Context) error {
	origin, err := git.Open(s.ctx, s.run.Origin) // A remote's path may be relative to it.
	if err != nil {
		return err
	}
	origin.Scope = s.ws.Repo.Scope
	remote, err := s.pushRemote(origin)
	if err != nil {
		return err
	}
	ref := git.BranchRef(s.run.Branch)
	// Only the branch: snapshots can hold what a gate rejected, and never leave the machine.
	if _, err := origin.Run(ctx, "push", "--set-upstream", "--no-follow-tags", "--", remote, ref+":"+ref); ctx.Err() != nil {
		return errInterrupted
	} else if err != nil {
		return s.pause(record.CauseDelivery, "every step is committed, but "+s.run.Branch+" could not be pushed to "+remote,
			s.resumeRemedy("try again")).with(text.LastLines(err.Error(), 8)...)
	}
	output := proc.NewExcerpt(8 << 10)
	end, err := proc.Run(ctx, proc.Spec{
		Argv: []string{"gh", "pr", "create", "--head=" + s.run.Branch, "--base=" + s.run.Delivery.Target, "--title=" + text.Line(s.run.Title, 200), "--body-file=-"},
		Dir:  s.run.Checkout, Stdin: strings.NewReader(s.pullRequestBody()), Stdout: output, Stderr: output, Timeout: 5 * time.Minute, Scope: s.ws.Repo.Scope,
	})
	if err != nil || end.Ending == proc.Cancelled {
		return cmp.Or(err, errInterrupted)
	}
	// gh also prints the address when it fails because the pull request is already open.
	if s.run.Delivery.URL = pullRequestURL.FindString(text.Clean(output.String())); s.run.Delivery.URL == "" && !end.OK() {
		return s.pause(record.CauseDelivery, s.run.Branch+" is pushed, but gh could not open its pull request",
			s.resumeRemedy("try again")).with(text.LastLines(output.String(), 8)...)
	}
	s.notice("Opened the pull request %s", s.run.Delivery.URL)
	return nil
}

func (s *session) pullRequestBody() string {
	var body strings.Builder
	fmt.Fprintf(&body, "gatekeeper ran the plan %s.\n\n", text.Markdown(s.run.Plan))
	for _, step := range s.steps {
		fmt.Fprintf(&body, "%d. %s (%s %s)", step.Position, text.Markdown(step.Title), step.State, text.ShortCommit(step.Commit))
		for _, flag := range step.Flags {
			fmt.Fprintf(&body, " It %s.", flag.Phrase())
		}
		body.WriteString("\n")
	}
	body.WriteString("\nGates:\n\n")
	for _, line := range DescribeGates(s.run.Gates) {
		body.WriteString("- " + text.Markdown(line) + "\n")
	}
	return body.String()
}
