package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/brief"
	"gatekeeper/internal/check"
	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// desk is the run's workspace, with what is needed to make it show any step's work.
type desk struct {
	session *session
	ws      *workspace.Workspace
	env     *check.Env
	// overlay has the user's uncommitted plan, config and other exempt files.
	overlay map[string]workspace.File
	// lastSource is the code that the last prompt was written from.
	lastSource brief.Source
	// lastMemories are those that it could draw on.
	lastMemories []*record.Memory
	// serving says that the workspace is set up, so that its services should be running.
	serving bool
	// indexer is nil until the first brief.
	indexer *indexer
}

// leaseDesk gives a session its workspace, whose files are as they were left.
func leaseDesk(s *session) error {
	ws, err := s.pool.Lease(s.ctx, workspace.Terms{RunID: s.line.RunID, Scope: s.lock.Scope, Trees: s.trees})
	if err != nil {
		return err
	}
	own := &ownSecrets{session: s}
	d := &desk{session: s, ws: ws, env: &check.Env{Workspace: ws, OwnSecrets: own.get, FoundSecrets: s.evidence.learn}}
	s.desk = d
	_ = json.Unmarshal([]byte(s.documents[memoryDocument]), &d.env.Memory) // With none, nothing is tolerated.
	d.configure()
	if d.overlay, err = d.readOverlay(); err != nil {
		return err
	}
	d.setRules(nil)
	return s.record(policy.Leased{Workspace: ws.Root})
}

// configure follows a change of the run's config.
func (d *desk) configure() {
	d.env.Config, d.env.Baseline = d.session.inputs.config, d.session.run().Options.Baseline
	d.ws.Confine(d.session.Home, d.env.Config)
}

// isOwnFolder covers a GATEKEEPER_HOME that was put inside the checkout.
func isOwnFolder(s *session, path string) bool {
	home, checkout := s.Home.DataDir+"/", s.run().Origin+"/"
	return strings.HasPrefix(home, checkout) && strings.HasPrefix(checkout+path, home)
}

// readOverlay returns the user's uncommitted versions of exempt files, and the hooks that are installed
// among their ignored files. An agent can read these, and cannot change what they are.
func (d *desk) readOverlay() (map[string]workspace.File, error) {
	s := d.session
	repo, name := s.line.Repo, s.run().Plan
	if s.planFile.isAway() && s.run().HasStarted() {
		return d.ws.Laid(), nil
	}
	status, err := repo.Status(s.ctx, "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	paths := slices.Concat(status.Changed, status.Staged, status.Untracked)
	paths = slices.DeleteFunc(paths, func(path string) bool { return !Exempt(name, path) })

	places := []string{".gatekeeper"}
	if filepath.IsLocal(name) {
		places = append(places, name)
	}
	if hooks, inside := strings.CutPrefix(repo.HooksDir, repo.Root+"/"); inside &&
		!strings.HasPrefix(repo.HooksDir, repo.CommonDir+"/") {
		places = append(places, hooks)
	}
	for i, place := range places {
		places[i] = ":(literal)" + place
	}
	ignored, err := repo.Files(s.ctx, append([]string{"--others", "--ignored", "--"}, places...)...)
	overlay := map[string]workspace.File{}
	for _, path := range append(paths, ignored...) {
		if isOwnFolder(s, path) {
			continue
		}
		if file, found := workspace.ReadFile(filepath.Join(repo.Root, path)); found {
			overlay[path] = file
		}
	}
	return overlay, err
}

// setRules says what stays out of snapshots of some work, which may be nil.
func (d *desk) setRules(work *record.Work) {
	name, moved := d.session.run().Plan, ""
	if work != nil {
		moved = work.MovedPlan
	}
	guards := d.env.Config.Guards
	d.ws.Rules = workspace.Rules{
		Overlay:  maps.Clone(d.overlay),
		Exempt:   func(path string) bool { return Exempt(name, path) && (moved == "" || path != name && path != moved) },
		TooLarge: func(path string, size int64) bool { return guard.TooLarge(guards, path, size) },
	}
}

// workOf returns a step's work, or for one that has none yet, or for nil, the last commit's files.
func (d *desk) workOf(step *record.Step) (record.Work, error) {
	if step != nil && step.Work != nil {
		return *step.Work, nil
	}
	s := d.session
	head := s.run().Head
	tree, err := s.line.Tree(s.ctx, head)
	return record.Work{Base: head, Tree: tree, Start: tree}, err
}

func (d *desk) viewOf(work record.Work, step *record.Step) workspace.View {
	view := workspace.View{Head: git.Head{Branch: d.session.line.Name, Commit: work.Base}, Tree: work.Tree}
	if step != nil {
		view.Step = step.Key
	}
	if active := d.session.state().Session.Active; active != nil {
		view.Staged = active.Kind == policy.Check
	}
	return view
}

// show makes the workspace's files those of some work of a step, which may be nil.
func (d *desk) show(work record.Work, step *record.Step) error {
	s := d.session
	d.setRules(&work)
	setAside, err := d.ws.Reset(s.ctx, d.viewOf(work, step))
	if len(setAside) > 0 {
		s.warn("No ref can keep these, so they were moved out of the workspace: %s.", text.Paths(setAside))
	}
	return err
}

// open is show, for files that a process is about to work on.
func (d *desk) open(work record.Work, step *record.Step) error {
	if _, err := d.env.OwnSecrets(); err != nil { // Before any process can print one.
		return err
	}
	if err := d.show(work, step); err != nil {
		return err
	}
	if d.ws.IsFurnished() {
		return d.serve(d.session.ctx)
	}
	s := d.session
	settings := d.env.Config
	if s.run().Remote != nil {
		settings.Worktree.Copy = nil // A worker has no checkout of the user's to copy from.
	}
	result, err := d.ws.Furnish(s.ctx, settings)
	if err != nil {
		return err
	}
	if len(result.Unmatched) > 0 {
		s.journal.AddOnce(record.Warning("Nothing matches these entries of worktree.copy: %s.", text.Paths(result.Unmatched)))
	}
	for _, note := range result.Notes {
		s.journal.AddOnce(record.Notice("%s", note))
	}
	return nil
}

// serve starts the config's services, and any that has died since. One that will not start pauses the run.
func (d *desk) serve(ctx context.Context) error {
	if !d.serving {
		return nil
	}
	s := d.session
	err := d.ws.Serve(ctx, d.env.Config.Services, func(name string) string { return s.logFile(nil, name) })
	if failed, ok := errors.AsType[*workspace.ServiceError](err); ok {
		return pause(record.CauseCheckout, failed.Reason, s.resumeRemedy("try it again")).with(failed.Output...)
	}
	return err
}

// openLastCommit is open for the last commit's files. What the current step has beside its tree stays.
func (d *desk) openLastCommit() error {
	work, err := d.workOf(nil)
	if err != nil {
		return err
	}
	return d.open(work, policy.Current(d.session.state().Steps))
}

// keep puts one of the workspace's trees under a ref in the user's repository, unless it is that of the commit base.
func (d *desk) keep(name string, base git.CommitID, tree git.Tree) (git.Ref, error) {
	s := d.session
	baseTree, err := s.line.Tree(s.ctx, base)
	if err != nil || tree == baseTree {
		return "", err
	}
	if err := s.line.Receive(s.ctx, d.ws.Repo, baseTree, tree); err != nil {
		return "", err
	}
	return s.line.Keep(s.ctx, name, tree, base)
}

// committed returns a file as the workspace's tree has it, and whether that has it at all.
func (d *desk) committed(name string) ([]byte, bool) {
	if _, laid := d.overlay[name]; !laid {
		file, found := workspace.ReadFile(filepath.Join(d.ws.Root, name))
		return file.Content, found && !isLink(filepath.Join(d.ws.Root, name))
	}
	var content bytes.Buffer
	err := d.ws.Repo.Stream(d.session.ctx, "", &content, "cat-file", "--filters", string(d.ws.Tree())+":"+name)
	return content.Bytes(), err == nil
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

const memoryDocument = "gate-memory"

// remember has the next save record what the gates found on a commit's tree.
func (d *desk) remember(memory check.Memory) {
	d.env.Memory = memory
	data, _ := json.Marshal(memory)
	body := string(data)
	d.session.evidence.mask.Hide(&body)
	d.session.journal.SetDocument(memoryDocument, body)
}

// followPlan gives the overlay's plan the tick that has just been committed, if one has.
func (d *desk) followPlan(ticked []byte, committed bool) {
	name := d.session.run().Plan
	if file, laid := d.overlay[name]; laid && committed && ticked != nil {
		file.Content = ticked
		d.overlay[name] = file
	}
}
