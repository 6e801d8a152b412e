package brief

import (
	"gatekeeper/internal/lsp"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/symbol"
)

// Servers keeps language servers running from one request to the next.
type Servers struct {
	ofCheckouts symbol.Checkouts
	ofWorkspace *lsp.Pool
}

func (s *Servers) of(d Desk, root string) (symbol.Servers, error) {
	switch {
	case d.Ledger == "":
		return s.ofCheckouts.Of(d.Home, root)
	case d.ServerWait == 0:
		return symbol.Servers{}, nil
	case s.ofWorkspace == nil:
		// In a run, an agent started this process. Its children are in that agent's sandbox, and end with it.
		s.ofWorkspace = &lsp.Pool{Root: root, Run: proc.Run, Env: d.Env}
	}
	return symbol.Servers{Pool: s.ofWorkspace, Wait: d.ServerWait}, nil
}

// Close ends them.
func (s *Servers) Close() {
	s.ofCheckouts.Close()
	s.ofWorkspace.Close()
}
