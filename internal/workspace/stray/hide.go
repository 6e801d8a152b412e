package stray

import (
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	hiddenFile   = "hidden.json"
	hiddenFolder = "hidden"
)

// Find returns the strays, given what the step's tree declares. That is asked for only if it matters.
func (p Place) Find(declared func() Declared) []string {
	var l ledger
	p.read(ledgerFile, &l)
	strays := existing(l.Files)
	if packages := existing(l.Packages); len(packages) > 0 {
		d := declared()
		strays = slices.Concat(strays, d.undeclaredInNode(packages), d.undeclaredInPython(packages))
	}
	slices.Sort(strays)
	var outermost []string
	for _, path := range strays {
		if last := len(outermost) - 1; last < 0 || !strings.HasPrefix(path+"/", outermost[last]+"/") {
			outermost = append(outermost, path)
		}
	}
	return outermost
}

func (p Place) hidingPlace(i int) string {
	return filepath.Join(p.State, hiddenFolder, strconv.Itoa(i))
}

// Hide moves some strays out of the workspace until Restore. A file that the checkout has is replaced by that version.
func (p Place) Hide(strays []string) error {
	if len(strays) == 0 {
		return nil
	}
	if err := p.write(hiddenFile, strays); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(p.State, hiddenFolder), 0o700); err != nil {
		return err
	}
	for i, path := range strays {
		if !isDirect(path) {
			continue
		}
		if err := os.Rename(path, p.hidingPlace(i)); err != nil {
			return err
		}
		if err := p.copyOriginal(path); err != nil {
			return err
		}
	}
	return nil
}

// isDirect reports whether a path is reached through no link, which a process may have pointed anywhere.
func isDirect(path string) bool {
	dir := filepath.Dir(path)
	resolved, err := filepath.EvalSymlinks(dir)
	return err == nil && resolved == dir
}

func (p Place) copyOriginal(path string) error {
	info, _ := os.Lstat(p.original(path))
	if target, err := os.Readlink(p.original(path)); err == nil && !filepath.IsAbs(target) {
		return os.Symlink(target, path)
	}
	if info == nil || !info.Mode().IsRegular() {
		return nil
	}
	from, err := os.Open(p.original(path))
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	// It takes its name only when whole, since Restore keeps whatever differs from the original.
	draft := filepath.Join(p.State, hiddenFolder, "copy")
	to, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err := errors.Join(err, to.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// Restore puts back what Hide moved, also after a crash. What a gate has written in its place stays, and is no stray.
// It returns the paths that it put back.
func (p Place) Restore() (restored []string, err error) {
	var hidden []string
	if p.read(hiddenFile, &hidden); len(hidden) == 0 {
		return nil, nil
	}
	remade := map[string]bool{}
	for i, path := range hidden {
		if !exists(p.hidingPlace(i)) {
			continue
		}
		moved, err := p.moveBack(p.hidingPlace(i), path)
		if err != nil {
			return restored, err
		}
		if remade[path] = !moved; moved {
			restored = append(restored, path)
		}
	}
	var l ledger
	p.read(ledgerFile, &l)
	l.Files = slices.DeleteFunc(l.Files, func(path string) bool { return remade[path] })
	if err := p.write(ledgerFile, l); err != nil {
		return restored, err
	}
	if err := os.RemoveAll(filepath.Join(p.State, hiddenFolder)); err != nil {
		return restored, err
	}
	return restored, os.Remove(filepath.Join(p.State, hiddenFile))
}

// moveBack reports whether anything of a hidden path was not made again.
func (p Place) moveBack(from, to string) (moved bool, err error) {
	if !exists(to) || p.isAsInCheckout(to) {
		if parent := filepath.Dir(to); !exists(parent) && isDirect(parent) {
			_ = os.Mkdir(parent, 0o755) // If that fails, there is nowhere to put it.
		}
		if !isDirect(to) {
			return false, nil
		}
		if err := os.RemoveAll(to); err != nil {
			return false, err
		}
		return true, os.Rename(from, to)
	}
	if !isFolder(from) || !isFolder(to) {
		return false, nil
	}
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		one, entryErr := p.moveBack(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
		moved, err = moved || one, errors.Join(err, entryErr)
	}
	return moved, err
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// digest returns a file's SHA-256, or nil if it cannot be read.
func digest(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return nil
	}
	return sum.Sum(nil)
}
