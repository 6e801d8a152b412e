package crash

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// user edits, stages and commits in the checkout while a run works, and knows what each file should hold.
type user struct {
	Trial
	random *rand.Rand
	// clashes has them also edit shared.txt, which step 3 changes.
	clashes bool

	edits, commits int
	// lines has what they have added to each file, and staged what the index should have of notes.txt.
	lines  map[string]string
	staged string
}

// mostCommits keeps the run from having to gate its steps again for ever.
const mostCommits = 5

// work acts about once in each pause, from the run's first attempt until ctx ends.
func (u *user) work(ctx context.Context, pause time.Duration) error {
	u.lines = map[string]string{}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Duration(u.random.Float64() * 2 * float64(pause))):
		}
		if _, err := os.Stat(filepath.Join(u.Dir, "lines-written")); err != nil {
			continue
		}
		if err := u.act(); err != nil {
			return err
		}
	}
}

// act lets git refuse, as it does while another command has its lock.
func (u *user) act() error {
	switch choice := u.random.IntN(10); {
	case choice < 3:
		return u.edit("notes.txt")
	case choice < 4:
		return u.edit("scratch.txt")
	case choice < 6 && u.clashes:
		return u.edit("shared.txt")
	case choice < 8:
		if err := u.checkIndex(); err != nil {
			return err
		}
		if _, err := u.output("git", "add", "notes.txt"); err == nil {
			u.staged = u.lines["notes.txt"]
		}
	case u.commits < mostCommits:
		if _, err := u.output("git", "commit", "--quiet", "--message=The user's"); err == nil {
			u.commits++
		}
	}
	return nil
}

func (u *user) edit(name string) error {
	u.edits++
	line := fmt.Sprintf("USER %d\n", u.edits)
	file, err := os.OpenFile(filepath.Join(u.repo(), name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line)
	u.lines[name] += line
	return errors.Join(err, file.Close())
}

func (u *user) checkIndex() error {
	got, err := u.output("git", "show", ":notes.txt")
	if got != strings.TrimSpace(u.staged) {
		return errors.Join(err, fmt.Errorf("the user had staged %q, and the index has %q", u.staged, got))
	}
	return nil
}

// finish checks the user's work and commits it. It then takes the run's commits, if they are under a ref.
func (u *user) finish() error {
	if err := errors.Join(u.checkIndex(), u.checkFiles()); err != nil {
		return err
	}
	s, err := u.status()
	if err != nil {
		return err
	}
	const commitAll = `for f in notes scratch shared; do [ ! -e $f.txt ] || git add $f.txt; done; git commit --quiet --allow-empty --message="The user's"`
	if _, err := u.output("sh", "-ec", commitAll); err != nil || s.Ref == "" {
		return err
	}
	if _, err := u.output("git", "merge", "--quiet", "--no-edit", s.Ref); err != nil {
		return err
	}
	return u.checkFiles()
}

func (u *user) checkFiles() error {
	for name, want := range u.lines {
		data, err := os.ReadFile(filepath.Join(u.repo(), name))
		if !strings.HasSuffix(string(data), want) {
			return errors.Join(err, fmt.Errorf("the user wrote %q to %s, which has %q", want, name, data))
		}
	}
	return nil
}
