package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

// drainLimit exceeds what a pipe can hold, so anything past it was written after the child ended.
const drainLimit = 2 << 20

type buffer [32 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// pipes carries a child's streams. os/exec would wait for every holder of a pipe to close it,
// which lets one stray descendant stall a run.
type pipes struct {
	ours, theirs []*os.File
	readers      []*os.File
	pumps        []func()
	running      sync.WaitGroup

	lastOutput atomic.Int64
	childGone  atomic.Bool
	writeErr   atomic.Pointer[error]
}

func (p *pipes) connect(cmd *exec.Cmd, spec Spec) (err error) {
	if spec.Stdin != nil {
		if cmd.Stdin, err = p.input(spec.Stdin); err != nil {
			return err
		}
	}
	if cmd.Stdout, err = p.output(spec.Stdout); err != nil {
		return err
	}
	if spec.Stderr == spec.Stdout {
		cmd.Stderr = cmd.Stdout
		return nil
	}
	cmd.Stderr, err = p.output(spec.Stderr)
	return err
}

func (p *pipes) input(from io.Reader) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("make a pipe: %w", err)
	}
	p.ours, p.theirs = append(p.ours, w), append(p.theirs, r)
	go func() {
		_, _ = io.Copy(w, from) // A child need not read its input.
		_ = w.Close()
	}()
	return r, nil
}

func (p *pipes) output(to io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("make a pipe: %w", err)
	}
	if to == nil {
		to = io.Discard
	}
	p.ours, p.theirs, p.readers = append(p.ours, r), append(p.theirs, w), append(p.readers, r)
	p.pumps = append(p.pumps, func() { p.pump(r, to) })
	return w, nil
}

func (p *pipes) start() {
	for _, f := range p.theirs {
		_ = f.Close()
	}
	p.lastOutput.Store(int64(monotonic()))
	for _, pump := range p.pumps {
		p.running.Go(pump)
	}
}

func (p *pipes) pump(r *os.File, to io.Writer) {
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	// Only time spent waiting counts against the drain, so a slow writer loses nothing.
	patience, allowance := drainTimeout, drainLimit
	for patience > 0 && allowance > 0 {
		draining, began := p.childGone.Load(), time.Now()
		if draining {
			_ = r.SetReadDeadline(began.Add(patience))
		}
		n, err := r.Read(buf[:])
		if draining {
			patience, allowance = patience-time.Since(began), allowance-n
		}
		if n > 0 {
			p.lastOutput.Store(int64(monotonic()))
			if _, err := to.Write(buf[:n]); err != nil {
				p.writeErr.CompareAndSwap(nil, &err)
				to = io.Discard // Keep reading, or the child would block.
			}
		}
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
	}
}

// finish reads what is left in the pipes, and returns the first error from a writer.
func (p *pipes) finish() error {
	p.childGone.Store(true)
	for _, r := range p.readers {
		_ = r.SetReadDeadline(time.Now()) // Wakes a pump that is blocked, so that it starts to drain.
	}
	p.running.Wait()
	if err := p.writeErr.Load(); err != nil {
		return fmt.Errorf("record output: %w", *err)
	}
	return nil
}

func (p *pipes) close() {
	for _, f := range append(p.ours, p.theirs...) {
		_ = f.Close()
	}
}
