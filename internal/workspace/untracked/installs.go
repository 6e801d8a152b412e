package untracked

import (
	"path/filepath"
	"slices"
	"strings"
)

// install is a package that was installed in the workspace, in a version that the user does not have.
type install struct {
	name, version string
	// usersVersion is the version that it replaced, if any.
	usersVersion string
	// isLatest says that the user has not installed the package since. It is false where that cannot be told.
	isLatest bool
	// paths are its files and folders in the workspace, and those of the version that it replaced.
	paths []string
}

// installs are the changes that a package manager made to one folder of packages.
type installs struct {
	tree     *tree
	packages []install
	// bookkeeping are the package manager's own files, which must agree with the packages.
	bookkeeping []string
}

// installsToKeep returns the paths of packages that must outlive a refresh. A run that resumes keeps all that its
// agent installed. A new run keeps them if the project now declares one: a step added it, and the user has not
// installed it yet.
func (j *job) installsToKeep(before ledger, trees []*tree, leftovers []string, resuming bool) pathSet {
	trees = slices.Clone(trees)
	for _, path := range leftovers {
		if stampOf(path).isDir() {
			trees = append(trees, &tree{to: path, kind: kindOf(path)})
		}
	}
	spared := pathSet{}
	var forNode []installs
	for _, t := range trees {
		if !stampOf(t.to).isDir() {
			continue
		}
		switch t.kind {
		case nodePackages:
			forNode = append(forNode, nodeInstalls(t, before))
		case pythonPackages:
			j.spare(spared, python, []installs{pythonInstalls(t, before)}, resuming)
		case otherPackages:
			if !resuming && isAheadOfUser(t, before) {
				spared.add(t.to)
			}
		}
	}
	// The folders of a monorepo link into one another, so they are judged together.
	j.spare(spared, node, forNode, resuming)
	return spared
}

func (j *job) spare(spared pathSet, kind ecosystem, folders []installs, resuming bool) {
	folders = slices.DeleteFunc(folders, func(f installs) bool { return len(f.packages) == 0 })
	if len(folders) == 0 {
		return
	}
	d := declarations(normalName(j.project.declarations(kind, j.Workspace)))
	if !resuming && !slices.ContainsFunc(folders, func(f installs) bool { return slices.ContainsFunc(f.packages, d.want) }) {
		return
	}
	for _, f := range folders {
		// Only a lock file names the packages that a wanted one needs in turn.
		locked := slices.ContainsFunc(j.project.locks[kind], func(lock string) bool {
			return filepath.Dir(filepath.Join(j.Workspace, lock)) == filepath.Dir(f.tree.to)
		})
		paths := f.bookkeeping
		for _, p := range f.packages {
			if resuming || d.allow(p, locked) {
				paths = append(paths, p.paths...)
			}
		}
		if f.tree.top == nil {
			paths = []string{f.tree.to}
		}
		for _, path := range paths {
			spared.add(path)
		}
	}
}

// isAheadOfUser reports whether the copy of one of packageFolders has had packages added, and the user has not
// installed any since the lock file changed. The whole copy is then kept.
func isAheadOfUser(t *tree, before ledger) bool {
	if t.top == nil {
		return lockBeside(t.to) != ""
	}
	return stampOf(lockBeside(t.from)).Modified > lastModified(t.top) && hasNewFolder(t.to, before)
}

func lastModified(e *entry) int64 {
	last := e.Modified
	for _, child := range e.children {
		last = max(last, lastModified(child))
	}
	return last
}

func hasNewFolder(folder string, before ledger) bool {
	if _, wasCopied := before.Files[folder]; !wasCopied {
		return true
	}
	return slices.ContainsFunc(namesIn(folder), func(name string) bool {
		return stampOf(folder+"/"+name).isDir() && hasNewFolder(folder+"/"+name, before)
	})
}

// declarations is the text of a project's manifests and lock files, with names in their normal form.
// Searching it works for every format, since each puts a version close behind its package's name.
type declarations string

var separators = strings.NewReplacer("_", "-", ".", "-")

// normalName spells a package's name as Python compares them.
func normalName(name string) string { return separators.Replace(strings.ToLower(name)) }

// want reports whether the project asks for this install, rather than for what the user has.
func (d declarations) want(p install) bool {
	if d.pin(p.name, p.version) {
		return p.isLatest || !d.pin(p.name, p.usersVersion)
	}
	return p.isLatest && d.name(p.name) && !d.pin(p.name, p.usersVersion)
}

// allow reports whether an install may stay beside a wanted one.
func (d declarations) allow(p install, locked bool) bool {
	if d.pin(p.name, p.version) {
		return true
	}
	return !d.pin(p.name, p.usersVersion) && (!locked || d.name(p.name))
}

func (d declarations) name(name string) bool { return len(wordEnds(string(d), normalName(name))) > 0 }

func (d declarations) pin(name, version string) bool {
	const reach = 40
	return version != "" && slices.ContainsFunc(wordEnds(string(d), normalName(name)), func(end int) bool {
		behind := string(d[end:min(len(d), end+reach+len(version))])
		return len(wordEnds(behind, normalName(version))) > 0
	})
}

// wordEnds returns the end of each place where word stands alone in text.
func wordEnds(text, word string) []int {
	joins := func(i int) bool { return i >= 0 && i < len(text) && (isAlphanumeric(text[i]) || text[i] == '-') }
	var ends []int
	for end := 0; word != ""; {
		i := strings.Index(text[end:], word)
		if i < 0 {
			break
		}
		start := end + i
		end = start + len(word)
		if !joins(start-1) && !joins(end) {
			ends = append(ends, end)
		}
	}
	return ends
}
