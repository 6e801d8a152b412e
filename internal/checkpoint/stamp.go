package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
)

// A checkpoint has no field for what the checkout looked like when it was saved, so that is kept in
// the git folder, under a digest of the checkpoint.
const (
	stampsFile = "gatekeeper/checkpoints.json"
	stampsKept = 20
)

// Stamp is the state of a checkout when a checkpoint was saved.
type Stamp struct {
	Checkpoint string `json:"checkpoint"`
	Plan       string `json:"plan"`
	Branch     string `json:"branch"`
	Commit     string `json:"commit"`
	// Committed are the ids of the steps that it records because a run had committed them.
	Committed []string `json:"committed,omitempty"`
}

// Digest identifies some text.
func Digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:12])
}

func readStamps(gitDir string) (stamps []Stamp) {
	source, _, _ := ReadText(gitDir, stampsFile)
	_ = json.Unmarshal([]byte(source), &stamps) // Without them, times are compared instead.
	return stamps
}

// SaveStamp records a checkpoint's stamp.
func SaveStamp(gitDir string, c *Checkpoint, stamp Stamp) error {
	stamp.Checkpoint = Digest(c.Text())
	stamps := append([]Stamp{stamp}, readStamps(gitDir)...)
	return WriteText(gitDir, stampsFile, indented(stamps[:min(len(stamps), stampsKept)]))
}

// StampOf returns a checkpoint's stamp. One that another tool wrote, or another clone, has none.
func StampOf(gitDir string, c *Checkpoint) (Stamp, bool) {
	stamps, digest := readStamps(gitDir), Digest(c.Text())
	if i := slices.IndexFunc(stamps, func(s Stamp) bool { return s.Checkpoint == digest }); i >= 0 {
		return stamps[i], true
	}
	return Stamp{}, false
}
