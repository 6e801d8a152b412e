package run

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
)

// frozenPlanFile is a copy of the frozen plan among the run's logs, for restoring a deleted one.
const frozenPlanFile = "plan.md"

// frozenFile is a file that a run works from a copy of, so that an attempt cannot change it.
type frozenFile struct {
	// text is in force. seen is what was on disk when the run last looked, which it does as it
	// stops; so after a clean stop, any difference from seen is the user's doing.
	text, seen string
}

// The frozen files, which are also the names of their documents.
const (
	frozenPlan          = "plan"
	frozenUserConfig    = "user-config"
	frozenProjectConfig = "project-config"
)

var frozenNames = []string{frozenPlan, frozenUserConfig, frozenProjectConfig}

type frozenFiles map[string]frozenFile

func (f *frozenFiles) load(documents map[string]string) {
	*f = frozenFiles{}
	for _, name := range frozenNames {
		(*f)[name] = frozenFile{text: documents[name], seen: documents[name+".seen"]}
	}
}

// FrozenPlan returns the plan that a run works from, given its documents.
func FrozenPlan(run *record.Run, documents map[string]string) (*plan.Plan, error) {
	written, err := plan.Parse(documents[frozenPlan], run.Plan)
	if err != nil {
		return nil, err
	}
	return progress.Revise(written, run.Revisions).Plan, nil
}

func (s *session) setFrozen(name string, f frozenFile) {
	if f.text != s.frozen[name].text {
		s.setDocument(name, f.text)
	}
	if f.seen != s.frozen[name].seen {
		s.setDocument(name+".seen", f.seen)
	}
	s.frozen[name] = f
}

// configPath returns the path of a frozen config, and "" for the plan.
func (s *session) configPath(name string) string {
	user, project := config.Files(s.Home, s.run.Origin)
	return map[string]string{frozenUserConfig: user, frozenProjectConfig: project}[name]
}

func (s *session) describeFrozen(name string) string {
	return map[string]string{
		frozenPlan: "The plan " + s.run.Plan, frozenUserConfig: "The config " + s.configPath(name), frozenProjectConfig: "The config " + config.ProjectFile,
	}[name]
}

func (s *session) readFrozen(name string) (string, error) {
	if name != frozenUserConfig && s.run.HasStarted() && s.originIsAway() {
		return s.frozen[name].seen, nil
	}
	if name == frozenPlan {
		return plan.ReadText(s.planFile(), s.run.Plan)
	}
	if name == frozenProjectConfig {
		source, err := config.ReadProject(s.run.Origin)
		return source.Text, err
	}
	source, err := config.Read(s.configPath(name))
	return source.Text, err
}

// originIsAway reports whether the user of a worktree run has gone on to other work in their own
// checkout, by switching branch or stashing. Its plan and config are then not this run's.
func (s *session) originIsAway() bool {
	if !s.run.InWorktree() {
		return false
	}
	head, err := (&git.Repo{Root: s.run.Origin}).Head(s.ctx)
	return err != nil || head.Branch != s.run.Delivery.Target || !exists(s.planFile())
}

// sameMeaning ignores ticked boxes, which decide nothing.
func sameMeaning(name, a, b string) bool {
	return a == b || name == frozenPlan && plan.WithoutTicks(a) == plan.WithoutTicks(b)
}

func (s *session) parseFrozen() (err error) {
	if s.revised.Written, err = plan.Parse(s.frozen[frozenPlan].text, s.run.Plan); err != nil {
		return err
	}
	s.revise()
	s.config, err = config.Parse(
		config.Source{Path: s.configPath(frozenUserConfig), Text: s.frozen[frozenUserConfig].text},
		config.Source{Path: s.configPath(frozenProjectConfig), Text: s.frozen[frozenProjectConfig].text})
	return err
}

// leftByAttempt reports whether a config is still as some run's attempt left it. With accept, the
// user has vouched for it, and it no longer counts as such.
func (s *session) leftByAttempt(name, onDisk string, accept bool) (bool, error) {
	switch {
	case name == frozenPlan:
		return false, nil
	case accept:
		return false, s.Store.ForgetAttemptEdit(s.ctx, s.configPath(name))
	}
	return s.Store.IsAttemptEdit(s.ctx, s.configPath(name), onDisk)
}

func (s *session) refuseSuspect(name string, err error) error {
	return cmp.Or(err, fmt.Errorf("the config %s was last changed during an attempt, so an agent may have written it; undo the change, or read it and accept it with --reload", s.configPath(name)))
}

// freeze takes a new run's copies.
func (s *session) freeze(reload bool) error {
	s.frozen = frozenFiles{}
	for _, name := range frozenNames {
		onDisk, err := s.readFrozen(name)
		if err != nil {
			return err
		}
		if suspect, err := s.leftByAttempt(name, onDisk, reload); err != nil || suspect {
			return s.refuseSuspect(name, err)
		}
		s.setFrozen(name, frozenFile{text: onDisk, seen: onDisk})
	}
	return s.parseFrozen()
}

// refreeze adopts what the user has edited since the run stopped.
func (s *session) refreeze(reload bool) error {
	s.returnToFormerPlan()
	for _, name := range frozenNames {
		onDisk, err := s.readFrozen(name)
		if errors.Is(err, fs.ErrNotExist) {
			return s.planMissing()
		} else if err != nil {
			return err
		}
		suspect, err := s.leftByAttempt(name, onDisk, reload)
		if err != nil {
			return err
		}
		f := s.frozen[name]
		adopted := f.text
		switch {
		case reload:
			adopted = onDisk
		case onDisk == f.seen, suspect:
		case sameMeaning(name, f.seen, f.text):
			adopted = onDisk
		default:
			// The file also holds a change made during the run. Only the user's part is taken.
			merged, clean, err := s.ws.MergeText(s.ctx, f.text, f.seen, onDisk)
			if err != nil {
				return err
			}
			if clean {
				adopted = merged
			} else {
				s.warn("%s was edited in the same place as it was changed during the run, so that edit is not adopted either.", s.describeFrozen(name))
			}
		}
		if !sameMeaning(name, adopted, f.text) {
			s.notice("%s was edited, and the run has adopted the edit.", s.describeFrozen(name))
		}
		if !sameMeaning(name, adopted, onDisk) {
			s.warnFrozen(name)
		}
		s.setFrozen(name, frozenFile{text: adopted, seen: onDisk})
	}
	return s.parseFrozen()
}

// watchFrozen warns of changes on disk since the run last looked. If an attempt may have made
// them, a changed config is remembered, for later runs to refuse.
func (s *session) watchFrozen(duringAttempt bool) {
	for _, name := range frozenNames {
		f := s.frozen[name]
		onDisk, err := s.readFrozen(name)
		if err != nil || onDisk == f.seen {
			continue
		}
		s.setFrozen(name, frozenFile{text: f.text, seen: onDisk})
		if sameMeaning(name, onDisk, f.text) {
			continue
		}
		if !sameMeaning(name, onDisk, f.seen) {
			s.warnFrozen(name)
		}
		if duringAttempt && name != frozenPlan {
			if s.unsaved.AttemptEdits == nil {
				s.unsaved.AttemptEdits = map[string]string{}
			}
			s.unsaved.AttemptEdits[s.configPath(name)] = onDisk
		}
	}
}

func (s *session) warnFrozen(name string) {
	s.warn("%s was changed while the run was under way. The run keeps to its frozen copy; `%s --reload` adopts the file as it stands.",
		s.describeFrozen(name), s.run.Command("resume"))
}
