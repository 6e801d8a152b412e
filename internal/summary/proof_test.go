package summary

import (
	"testing"

	"gatekeeper/internal/record"
)

func TestTheTallyCountsEachCommittedStepOnce(t *testing.T) {
	step := func(position int, commit string, proof record.Proof, flags ...record.Flag) Step {
		return Step{Position: position, Commit: commit, Evidence: record.Evidence{Proof: proof}, Flags: flags}
	}
	for want, steps := range map[string][]Step{
		"":                                     {step(1, "", record.Proven, record.FlagStub)},
		"Proof: 1 proven, 1 with none needed.": {step(1, "a", record.Proven), step(2, "b", record.NotNeeded)},
		"Proof: 1 doubtful (step 1).":          {step(1, "a", record.Proven, record.FlagStub, record.FlagEmptyTest)},
	} {
		if got := (Status{Steps: steps}).ProofTally(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
