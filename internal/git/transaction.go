package git

import (
	"context"
	"fmt"
	"io"
	"strings"

	"gatekeeper/internal/proc"
)

// SwapRefAround is SwapRef with something done in the middle: it locks the ref, calls do, and moves
// the ref only if that succeeds. Meanwhile no other git command can commit to the ref. If this
// process dies, git sees its input close, and lets go with the ref unmoved.
func (r *Repo) SwapRefAround(ctx context.Context, ref Ref, from, to CommitID, reason string, do func() error) error {
	commands, say := io.Pipe()
	prepared, ended := make(chan struct{}), make(chan error, 1)
	answers := &proc.Lines{Limit: 100, Emit: func(line []byte) (more bool) {
		if string(line) == "prepare: ok" {
			close(prepared)
			return false
		}
		return true
	}}
	go func() {
		err := r.pipe(ctx, commands, answers, "update-ref", "-m", reason, "--no-deref", "--stdin")
		_ = commands.Close()
		ended <- err
	}()

	// If git cannot read these, its own error says why.
	if from == "" {
		from = CommitID(strings.Repeat("0", len(to)))
	}
	_, _ = fmt.Fprintf(say, "start\nupdate %s %s %s\nprepare\n", ref, to, from)
	select {
	case err := <-ended:
		if err == nil {
			err = fmt.Errorf("git update-ref did not lock %s", ref)
		}
		return err
	case <-prepared:
	}
	failure := do()
	if failure == nil {
		_, _ = io.WriteString(say, "commit\n")
	}
	_ = say.Close()
	if err := <-ended; failure == nil {
		return err
	}
	return failure
}
