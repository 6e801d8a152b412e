package variant

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/gate/code"
)

// names is what a step did to the names in its source.
type names struct {
	// gone and fresh are the identifiers, and the names of files and folders, that it took away and brought.
	gone, fresh map[string]bool
	// declared are the fresh ones that name a function, a type or the like.
	declared map[string]bool
	// renames maps the gone ones to the fresh ones that its tests now use in their place.
	renames map[string]string
	// moved says that a declaration or a file is now somewhere else.
	moved bool
}

var word = regexp.MustCompile(`[\p{L}_$][\p{L}\d_$]*`)

func namesIn(files []*file) names {
	n := names{gone: map[string]bool{}, fresh: map[string]bool{}, renames: map[string]string{}}
	var used, declared [2]map[string]bool
	for side := range used {
		used[side], declared[side] = map[string]bool{}, map[string]bool{}
	}
	var left, arrived []string
	for _, f := range files {
		if f.role != code.Source {
			continue
		}
		for side, source := range []*code.File{f.before, f.after} {
			for name := range source.Names() {
				used[side][name] = true
			}
			for _, name := range source.Declared() {
				declared[side][name] = true
			}
			if source.IsParsed() {
				for _, name := range word.FindAllString(strings.TrimSuffix(f.Path, path.Ext(f.Path)), -1) {
					declared[side][name] = true
				}
			}
		}
		left = append(left, without(f.before.Declared(), f.after.Declared())...)
		arrived = append(arrived, without(f.after.Declared(), f.before.Declared())...)
	}
	for _, sides := range [][2]map[string]bool{used, declared} {
		addMissing(n.gone, sides[0], sides[1])
		addMissing(n.fresh, sides[1], sides[0])
	}
	n.declared = map[string]bool{}
	for _, name := range arrived {
		n.declared[name] = n.fresh[name]
	}
	n.moved = len(without(left, arrived)) < len(left) ||
		slices.ContainsFunc(files, func(f *file) bool { return f.movedTo != nil })
	n.learnRenames(files)
	return n
}

func without(all, unwanted []string) []string {
	set := map[string]bool{}
	for _, name := range unwanted {
		set[name] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return set[name] })
}

func addMissing(to, these, from map[string]bool) {
	for name := range these {
		if !from[name] {
			to[name] = true
		}
	}
}

// learnRenames pairs the lines that differ only in a gone name and a fresh one.
func (n *names) learnRenames(files []*file) {
	before, after := map[string][]string{}, map[string][]string{}
	var shapes []string
	for _, f := range files {
		if f.role == code.Fixture || path.Ext(f.Path) == ".md" || len(n.gone) == 0 || len(n.fresh) == 0 {
			continue
		}
		for line := range strings.Lines(f.Old) {
			if shape, found := shapeOf(line, n.gone); len(found) > 0 && before[shape] == nil {
				before[shape], shapes = found, append(shapes, shape)
			}
		}
		for line := range strings.Lines(f.New) {
			if shape, found := shapeOf(line, n.fresh); len(found) > 0 && after[shape] == nil {
				after[shape] = found
			}
		}
	}
	for _, shape := range shapes {
		for i, name := range after[shape] {
			if old := before[shape][i]; n.renames[old] == "" {
				n.renames[old] = name
			}
		}
	}
}

// shapeOf returns a line with a gap for each of some names, and the names that were there.
func shapeOf(line string, among map[string]bool) (shape string, found []string) {
	shape = word.ReplaceAllStringFunc(strings.Join(strings.Fields(line), " "), func(name string) string {
		if !among[name] {
			return name
		}
		found = append(found, name)
		return "\x00"
	})
	return shape, found
}

// rename makes the step's renames in an old file of tests. A line that the new file has with only some of
// them made is taken from there, since a local variable may share its name with what was renamed.
func (n *names) rename(old, now string) string {
	if len(n.renames) == 0 {
		return old
	}
	renamed := func(line string) string {
		return word.ReplaceAllStringFunc(line, func(name string) string { return cmp.Or(n.renames[name], name) })
	}
	twins := map[string]string{}
	for line := range strings.Lines(now) {
		twins[renamed(line)] = line
	}
	var out strings.Builder
	for line := range strings.Lines(old) {
		line = renamed(line)
		out.WriteString(cmp.Or(twins[line], line))
	}
	return out.String()
}

// isRenamed reports whether a fresh name only stands for an old one.
func (n *names) isRenamed(name string) bool {
	for _, renamed := range n.renames {
		if renamed == name {
			return true
		}
	}
	return false
}

// missingName matches how each language says that something does not exist.
var missingName = regexp.MustCompile(`undefined: |has no field or method|unknown field|imported and not used|is not in std|no required module provides` +
	`|ImportError|ModuleNotFoundError|NameError|has no attribute|does not have the attribute` +
	`|is not a (?:function|constructor)|is not defined|Cannot find (?:module|package|name)|ERR_MODULE_NOT_FOUND|does not provide an export|Failed to (?:resolve|load)` +
	`|has no exported member|does not exist on type|\bE0(?:412|422|425|432|433|560|583|599|609)\b|cannot find symbol|package \S+ does not exist`)
