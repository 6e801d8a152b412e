package author

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"

	"gatekeeper/internal/text"
)

// keptDraft is a draft as it is on disk, with what its next round needs.
type keptDraft struct {
	Draft   OpenDraft    `json:"draft"`
	Request DraftRequest `json:"request"`
}

func (ds *Drafts) file() string { return filepath.Join(ds.registry.Home.DataDir, "drafts.json") }

// keep writes the drafts that are not yet plans, so that they outlast the server. It needs the lock.
func (ds *Drafts) keep() error {
	var kept []keptDraft
	for _, d := range ds.all {
		if !d.Saved {
			kept = append(kept, keptDraft{*d, d.request})
		}
	}
	data, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	return text.Replace(ds.file(), bytes.NewReader(data), 0o600)
}

// load takes up the drafts of the last server. A round that it was in can be tried again.
func (ds *Drafts) load() {
	var kept []keptDraft
	data, _ := os.ReadFile(ds.file())
	_ = json.Unmarshal(data, &kept) // With no file, there are none.
	for _, k := range kept {
		d := k.Draft
		d.request = k.Request
		if d.Working {
			d.Working, d.Error = false, "the server stopped while the agent was at work"
		}
		if d.Text != "" {
			unsaved, err := newUnsaved(d.Name, d.Text)
			if err != nil {
				continue
			}
			d.Unsaved = unsaved
		}
		ds.all = append(ds.all, &d)
	}
}
