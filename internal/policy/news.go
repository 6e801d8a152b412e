package policy

import (
	"slices"
	"strings"

	"gatekeeper/internal/record"
)

// News is what a look at a pull request means for the run that follows it.
type News struct {
	// Failed are the checks that no step has been added for, those of one matrix together.
	Failed [][]record.ForgeCheck
	// Threads are those that call for a step. Each has only the comments that may be acted on.
	Threads []record.Thread
	// Conflicts says that the base has to be merged in.
	Conflicts bool

	// Pending names the checks that have yet to end. Stuck names what only a person can put right.
	Pending, Stuck []string
	// Strangers are the authors of open threads that are not acted on.
	Strangers []string
	// Reopened are the open threads in which someone has written since their answer.
	Reopened []record.Thread
}

// CallsForWork reports whether the run has something to do.
func (n News) CallsForWork() bool { return len(n.Failed)+len(n.Threads) > 0 || n.Conflicts }

// ReadNews sorts what an open pull request has. Comments count if their authors can write, or are among allowed.
func ReadNews(run *record.Run, pr record.PullRequest, allowed []string) (n News) {
	for _, check := range pr.Checks {
		n.addCheck(run, pr.Head, check)
	}
	for _, thread := range pr.Threads {
		if !thread.Resolved {
			n.addThread(run, thread, allowed)
		}
	}
	if pr.Conflicts && run.Delivery.Following.Conflicted == pr.Head {
		n.Stuck = append(n.Stuck, "it still conflicts with "+run.Delivery.Target)
	} else {
		n.Conflicts = pr.Conflicts
	}
	return n
}

func (n *News) addCheck(run *record.Run, head record.CommitID, check record.ForgeCheck) {
	key := check.Key(head)
	switch {
	case check.State == record.CheckPassed:
	case check.State == record.CheckPending:
		n.Pending = append(n.Pending, check.Name)
	case check.State == record.CheckStalled:
		n.Stuck = append(n.Stuck, "the check "+check.Name+" was cancelled, or waits for a person")
	case hasAdded(run, record.AddedCheck, key):
		n.Stuck = append(n.Stuck, "the check "+check.Name+" fails, and its step made no commit")
	default:
		i := slices.IndexFunc(n.Failed, func(group []record.ForgeCheck) bool { return group[0].Key(head) == key })
		if i < 0 {
			i, n.Failed = len(n.Failed), append(n.Failed, nil)
		}
		n.Failed[i] = append(n.Failed[i], check)
	}
}

func (n *News) addThread(run *record.Run, thread record.Thread, allowed []string) {
	counts := func(c record.Comment) bool {
		isAllowed := func(account string) bool { return strings.EqualFold(strings.TrimPrefix(account, "@"), c.Author) }
		return c.CanWrite || slices.ContainsFunc(allowed, isAllowed)
	}
	if answer := slices.IndexFunc(thread.Comments, func(c record.Comment) bool { return c.IsAnswer }); answer >= 0 {
		if slices.ContainsFunc(thread.Comments[answer+1:], counts) {
			n.Reopened = append(n.Reopened, thread)
		}
		return
	}
	if len(thread.Comments) == 0 || hasAdded(run, record.AddedComment, thread.ID) {
		return
	}
	opener := thread.Comments[0].Author
	thread.Comments = without(thread.Comments, func(c record.Comment) bool { return !counts(c) })
	if len(thread.Comments) == 0 {
		n.Strangers = joined(n.Strangers, []string{opener})
		return
	}
	n.Threads = append(n.Threads, thread)
}

func hasAdded(run *record.Run, kind record.AddedKind, source string) bool {
	return slices.ContainsFunc(run.Added, func(a record.Added) bool { return a.Kind == kind && a.Source == source })
}
