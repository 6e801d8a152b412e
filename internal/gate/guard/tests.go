package guard

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/record"
)

// Inventory is what one gate ran on the last commit, and on the change.
type Inventory struct {
	Before, After record.Tests
}

// TestEvidence is what is known of the tests besides their sources.
type TestEvidence struct {
	// Inventories come only from gates that ran to their end.
	Inventories []Inventory
	// Excuses come from the report. They do not cover Failed, which names the tests that have
	// failed earlier in the step or are owed.
	Excuses []record.RemovedTest
	Failed  []string
}

type loss struct {
	file, name string
	skipped    bool
}

// CheckTests fails a change that loses tests, and returns the losses that its report justifies.
func (c *Change) CheckTests(evidence TestEvidence) (failure []record.GateResult, accepted []record.RemovedTest) {
	if !c.Settings.Tests {
		return nil, nil
	}
	var findings []record.Finding
	for _, lost := range c.losses(evidence.Inventories) {
		message := "no longer runs"
		if lost.skipped {
			message = "is now skipped"
		}
		excuse := slices.IndexFunc(evidence.Excuses, func(e record.RemovedTest) bool {
			return strings.TrimSpace(e.Reason) != "" && e.Name != "" &&
				(e.Name == lost.file || covers(e.Name, lost.name) || code.DeclaredName(e.Name) == lost.name)
		})
		switch {
		case slices.ContainsFunc(evidence.Failed, func(name string) bool { return covers(lost.name, name) }):
			message += ", and it was failing: no report can excuse that, so make it pass"
		case excuse >= 0:
			accepted = append(accepted, record.RemovedTest{Name: lost.name, Reason: evidence.Excuses[excuse].Reason})
			continue
		}
		findings = append(findings, record.Finding{
			Kind: record.FindingGuard, File: lost.file, Test: lost.name, Message: message,
		})
	}
	return failed("tests", "restore each test; if the step calls for its removal, give its name and the reason under `removed_tests` in the report", findings), accepted
}

// covers reports whether a name stands for a reported test, or for the test that it is a case of.
func covers(name, reported string) bool {
	return name == reported || name == code.DeclaredName(reported)
}

func (c *Change) losses(inventories []Inventory) []loss {
	t := c.declaredTests()
	ran := map[string]bool{}
	for _, inventory := range inventories {
		for id, status := range inventory.After {
			_, name := id.Split()
			ran[code.DeclaredName(name)] = ran[code.DeclaredName(name)] || status != record.TestSkipped
		}
	}
	var losses []loss
	known := map[string]bool{}
	for _, test := range t.gone {
		losses, known[test.Name] = append(losses, loss{file: test.File, name: test.Name}), true
	}
	for _, test := range t.skipped {
		// A skip under some condition is no loss while the test still runs.
		if !ran[cmp.Or(t.renamed[test.Name], test.Name)] {
			losses, known[test.Name] = append(losses, loss{file: test.File, name: test.Name, skipped: true}), true
		}
	}
	for _, lost := range t.lostAtRuntime(inventories) {
		if !known[lost.name] && !known[code.DeclaredName(lost.name)] {
			losses, known[lost.name] = append(losses, lost), true
		}
	}
	return losses
}

// lostAtRuntime finds what sources do not show: a case dropped from a table, or a test hidden by a
// setting, a filter or a file's new name.
func (t *testChange) lostAtRuntime(inventories []Inventory) []loss {
	// Each test that newly runs can stand in for one that is missing, within its family.
	newcomers := map[string]int{}
	for _, inventory := range inventories {
		for id, status := range inventory.After {
			if _, name := id.Split(); status != record.TestSkipped && inventory.Before[id] == "" {
				newcomers[code.DeclaredName(name)]++
				newcomers[untitled(id)]++
			}
		}
	}
	var losses []loss
	for _, inventory := range inventories {
		for _, id := range slices.Sorted(maps.Keys(inventory.Before)) {
			_, name := id.Split()
			now, family := inventory.After[id], code.DeclaredName(name)
			switch renamed := cmp.Or(t.renamed[family], family); {
			case inventory.Before[id] == record.TestSkipped:
			case now == record.TestSkipped:
				losses = append(losses, loss{name: name, skipped: true})
			case now != "":
			case newcomers[renamed] > 0:
				newcomers[renamed]--
			case strings.Contains(name, " ") && !named(t.before, family) && newcomers[untitled(id)] > 0:
				newcomers[untitled(id)]--
			default:
				losses = append(losses, loss{name: name})
			}
		}
	}
	return losses
}

// untitled is the family of the tests in a suite whose titles are computed, and so cannot be read from the source.
func untitled(id record.TestID) string {
	suite, _ := id.Split()
	return "\x00" + suite
}
