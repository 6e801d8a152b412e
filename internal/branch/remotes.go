package branch

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gatekeeper/internal/git"
)

// Remote is one of the repository's remotes.
type Remote struct{ Name, URL string }

// Route is the way of a pull request: its branch is pushed to one remote, and its base is on another if that is a fork.
type Route struct{ Push, Base Remote }

// RouteTo returns the route of a pull request from the branch into another.
func (b *Branch) RouteTo(ctx context.Context, target string) (Route, error) {
	listed, err := b.Repo.Run(ctx, "config", "--null", "--get-regexp", `^(remote|branch)\.`)
	if err != nil && !git.ExitedWith(err, 1) {
		return Route{}, err
	}
	settings := map[string]string{}
	for entry := range strings.SplitSeq(listed, "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		if _, known := settings[key]; !known || !strings.HasSuffix(key, ".url") { // git fetches from the first URL.
			settings[key] = value
		}
	}
	route := routeOf(settings, b.Name, target)
	if route.Push.Name == "" {
		return route, errors.New("--pr needs a remote to push to; add one with `git remote add origin URL`")
	}
	return route, nil
}

// routeOf pushes where git would, and takes the base from where gh would. Someone with both an origin and
// an upstream has a fork, so nothing goes to the upstream unless they have said so.
func routeOf(settings map[string]string, branch, target string) Route {
	first := func(names ...string) Remote {
		for _, name := range names {
			if url := settings["remote."+name+".url"]; url != "" {
				return Remote{name, url}
			}
			if strings.ContainsAny(name, ":/") { // git also takes a URL in place of a name.
				return Remote{name, name}
			}
		}
		return Remote{}
	}
	tracked := settings["branch."+target+".remote"]
	usual := []string{tracked, "origin"}
	if tracked == "upstream" {
		slices.Reverse(usual)
	}
	chosen := []string{
		settings["branch."+branch+".pushremote"], settings["branch."+target+".pushremote"], settings["remote.pushdefault"],
	}
	route := Route{Push: first(append(chosen, usual...)...)}

	var resolved []string
	for key, value := range settings {
		name, isDefault := strings.CutSuffix(key, ".gh-resolved")
		if isDefault && value == "base" {
			resolved = append(resolved, strings.TrimPrefix(name, "remote."))
		}
	}
	slices.Sort(resolved)
	route.Base = first(append(resolved, "upstream", tracked, "origin", route.Push.Name)...)
	return route
}

// FetchTip gets the last commit of the branch of the same name on a remote, and returns "" if there is none.
// No ref changes: the user's remote-tracking branches say what they have seen.
func (b *Branch) FetchTip(ctx context.Context, remote string) (git.CommitID, error) {
	listed, err := b.Repo.Run(ctx, "ls-remote", "--", remote, string(b.ref()))
	if err != nil {
		return "", RemoteError{err}
	}
	var tip git.CommitID
	for line := range strings.Lines(listed) {
		if id, ref, _ := strings.Cut(strings.TrimSpace(line), "\t"); git.Ref(ref) == b.ref() {
			tip = git.CommitID(id)
		}
	}
	if tip == "" {
		return "", nil
	}
	if known, err := b.Repo.Resolve(ctx, string(tip)+"^{commit}"); err != nil || known != "" {
		return tip, err
	}
	_, err = b.Repo.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules",
		"--no-write-fetch-head",
		"--refmap=", "--", remote, string(b.ref()))
	if err != nil {
		return "", RemoteError{err}
	}
	return tip, nil
}

// Publish pushes one of a run's commits to the branch of the same name on a remote, for a pull request.
// It is never forced.
func (b *Branch) Publish(ctx context.Context, remote string, commit git.CommitID) error {
	_, err := b.Repo.Run(ctx, "push", "--no-follow-tags", "--", remote, string(commit)+":"+string(b.ref()))
	if err != nil {
		return RemoteError{err}
	}
	// This is --set-upstream, which needs the push to name the branch. The user may have committed to that since.
	section := "branch." + b.Name
	if upstream, err := b.Repo.Config(ctx, section+".merge"); err != nil || upstream == string(b.ref()) {
		return err
	}
	if _, err := b.Repo.Run(ctx, "config", "--", section+".remote", remote); err != nil {
		return err
	}
	_, err = b.Repo.Run(ctx, "config", "--", section+".merge", string(b.ref()))
	return err
}

// SharedWith names a ref, other than the branch itself, that has a commit: a remote's branch, another
// branch or a tag. It returns "" if rewriting the commit would concern nobody.
func (b *Branch) SharedWith(ctx context.Context, commit git.CommitID) (string, error) {
	refs, err := b.Repo.Refs(ctx, "--contains="+string(commit), "refs/remotes/", "refs/heads/", "refs/tags/")
	for _, ref := range refs {
		if ref.Ref != b.ref() {
			_, name, _ := strings.Cut(strings.TrimPrefix(string(ref.Ref), "refs/"), "/")
			return name, nil
		}
	}
	return "", err
}
