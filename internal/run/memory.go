package run

import (
	"encoding/json"
	"maps"
	"slices"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/record"
)

const memoryDocument = "gate-memory"

// gateMemory is what the gates found on a committed tree. Each commit replaces it, which is why a
// finding that has been fixed may not come back.
type gateMemory struct {
	Tree string `json:"tree"`
	// Gates are by name.
	Gates map[string]record.GateMemory `json:"gates"`
}

func (m *gateMemory) load(documents map[string]string) {
	*m = gateMemory{}
	_ = json.Unmarshal([]byte(documents[memoryDocument]), m) // With none, nothing is tolerated.
}

// remember has the next save record what the gates found on a tree.
func (s *session) remember(tree string, found map[string]record.GateMemory) {
	s.memory = gateMemory{Tree: tree, Gates: found}
	data, _ := json.Marshal(s.memory)
	body := string(data)
	s.mask.Hide(&body)
	s.setDocument(memoryDocument, body)
}

func memoryOf(results []record.GateResult) map[string]record.GateMemory {
	found := map[string]record.GateMemory{}
	for _, result := range results {
		if !result.Kind.BuiltIn() {
			found[result.Name] = gate.Remember(result)
		}
	}
	return found
}

// rememberStep moves the memory on to the tree of an attempt that is being committed. Tests that
// an owed failure hides stay in it, so that they must come back.
func (s *session) rememberStep(a *record.Attempt) {
	if s.gated != a {
		return // It was judged by another process, so the next step surveys again.
	}
	found := memoryOf(a.Gates)
	for _, result := range a.Gates {
		if !result.Owes() {
			continue
		}
		memory := found[result.Name]
		memory.Tests = maps.Clone(s.memory.Gates[result.Name].Tests)
		maps.DeleteFunc(memory.Tests, func(id record.TestID, _ record.TestStatus) bool {
			_, name := id.Split()
			return s.judged.change.Replaces(name)
		})
		if memory.Tests == nil {
			memory.Tests = record.Tests{}
		}
		maps.Copy(memory.Tests, result.Tests)
		found[result.Name] = memory
	}
	s.remember(a.Tree, found)
}

func (s *session) hasBaseline(g record.Gate) bool { return g.Baseline || s.run.Options.Baseline }

// needsSurvey reports whether the gates must run on the last commit before a step begins: at the
// start, and again if the tree or the gates are no longer those that the memory is of.
func (s *session) needsSurvey() (bool, error) {
	tree, err := s.headTree()
	return !s.run.Surveyed || slices.ContainsFunc(s.run.Gates, func(g record.Gate) bool {
		memory, known := s.memory.Gates[g.Name]
		return unsurveyed(g) || !g.LastOnly && (s.hasBaseline(g) || len(memory.Tests) > 0) && (!known || s.memory.Tree != tree)
	}), err
}

// toleratesOld reports whether a gate has old findings that do not block a step.
func (s *session) toleratesOld(g record.Gate) bool {
	return s.hasBaseline(g) && len(s.memory.Gates[g.Name].Findings) > 0
}
