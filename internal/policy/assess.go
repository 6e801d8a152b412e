package policy

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// failure is what one attempt left failing.
type failure struct {
	*record.Attempt
	// keys identify its findings. A red gate with none counts as one.
	keys map[string]bool
	// counted says that the gates ran and their findings could be read, and broken that the build failed.
	counted, broken bool
}

func failureOf(a *record.Attempt) failure {
	f := failure{Attempt: a, keys: map[string]bool{}, counted: a.Outcome == record.OutcomeGateFailed}
	for _, result := range record.RedGates(a.Gates) {
		blocking := result.Blocking()
		for _, found := range blocking {
			f.keys[found.Key()], f.broken = true, f.broken || found.Kind == record.FindingBuild
		}
		if len(blocking) == 0 {
			f.keys[result.Name+"\x00"+record.Shape(result.Output)], f.counted = true, false
		}
	}
	if len(f.keys) == 0 {
		f.keys[string(a.Outcome)] = true
	}
	return f
}

// betterThan puts a tree that builds before one that does not, since a broken build hides findings.
func (f failure) betterThan(other failure) bool {
	switch gated, otherGated := f.Outcome == record.OutcomeGateFailed, other.Outcome == record.OutcomeGateFailed; {
	case gated != otherGated:
		return gated
	case !f.counted:
		return false
	case f.broken != other.broken:
		return other.broken
	}
	return other.counted && len(f.keys) < len(other.keys)
}

func (f failure) sameAs(other failure) bool { return maps.Equal(f.keys, other.keys) }

func failuresOf(attempts []*record.Attempt) (failures []failure) {
	for _, a := range attempts {
		if a.Outcome.Spent() && !a.Outcome.Green() {
			failures = append(failures, failureOf(a))
		}
	}
	return failures
}

// Best returns the failed attempt whose tree came nearest to passing, the latest among equals, or nil.
func Best(attempts []*record.Attempt) *record.Attempt {
	var best *failure
	for _, f := range failuresOf(attempts) {
		if f.Outcome == record.OutcomeGateFailed && (best == nil || !best.betterThan(f)) {
			best = &f
		}
	}
	if best == nil {
		return nil
	}
	return best.Attempt
}

// FindingCount returns how many distinct things an attempt left failing.
func FindingCount(a *record.Attempt) int {
	if a.Outcome != record.OutcomeGateFailed {
		return 0
	}
	return len(failureOf(a).keys)
}

// Fingerprint is the same for two attempts that left the same things failing.
func Fingerprint(a *record.Attempt) string {
	return fmt.Sprint(slices.Sorted(maps.Keys(failureOf(a).keys)))
}

// WorkingTime leaves out the waits between attempts, and the attempts in which the agent could not work.
func WorkingTime(attempts []*record.Attempt) (total time.Duration) {
	for _, a := range attempts {
		if a.Outcome != record.OutcomeUnavailable && a.EndedAt.After(a.StartedAt) {
			total += a.EndedAt.Sub(a.StartedAt)
		}
	}
	return total
}

// Assess says how a step is going, from its attempts alone.
//
// A step is working if its last attempt is the best so far, stuck if that left the same findings or files as an
// earlier one, heading the wrong way after two in a row that made things worse, and otherwise struggling. Its
// confidence, and each risk's probability and impact, are rules of thumb.
func Assess(step *record.Step, attempts []*record.Attempt) record.Assessment {
	failures := failuresOf(attempts)
	a := record.Assessment{
		Approach: record.ApproachWorking, Remaining: []string{}, Blockers: []record.Blocker{}, Risks: []record.Risk{},
	}
	if n := len(attempts); n > 0 && attempts[n-1].Outcome.Green() {
		a.Reason, a.Progress, a.Confidence = "it passed its gates", 1, 1
		return a
	}
	a.Approach, a.Reason = approachOf(failures)
	if n := len(failures); n > 0 && failures[n-1].Outcome == record.OutcomeBlocked {
		a.Approach, a.Reason = record.ApproachStuck, fmt.Sprintf("attempt %d needed an answer from a person",
			failures[n-1].Number)
	}
	a.Blockers = append(a.Blockers, blockersOf(attempts, failures, a.Approach)...)
	if len(failures) == 0 {
		return a
	}
	last := failures[len(failures)-1]
	most, counted := 0, 0
	for _, f := range failures {
		if f.counted {
			most, counted = max(most, len(f.keys)), counted+1
		}
	}
	if last.counted && !last.broken {
		a.Progress = hundredths(1 - float64(len(last.keys))/float64(most))
	}
	a.Confidence = hundredths(float64(counted) / float64(len(failures)+2))
	for _, result := range record.RedGates(last.Gates) {
		if a.Remaining = append(a.Remaining, result.Highlights(8)...); result.Output == "" && len(result.Findings) == 0 {
			a.Remaining = append(a.Remaining, fmt.Sprintf("gate %q %s", result.Name, result.Status.Phrase()))
		}
	}
	if len(a.Remaining) == 0 {
		a.Remaining = append(a.Remaining, last.Reason)
	}
	if best := Best(attempts); best != nil {
		a.Best = best.Number
	}
	a.Risks = append(a.Risks, risksOf(step, attempts, failures)...)
	return a
}

func hundredths(x float64) float64 { return math.Round(100*x) / 100 }

func approachOf(failures []failure) (record.Approach, string) {
	n := len(failures)
	if n < 2 {
		return record.ApproachWorking, "it is too early to tell otherwise"
	}
	last, earlier := failures[n-1], failures[:n-1]
	before := earlier[len(earlier)-1]
	if i := slices.IndexFunc(earlier, func(f failure) bool { return f.Tree != "" && f.Tree == last.Tree }); i >= 0 {
		return record.ApproachStuck, fmt.Sprintf("attempt %d left the same files as attempt %d",
			last.Number, earlier[i].Number)
	}
	if i := slices.IndexFunc(earlier, last.sameAs); i >= 0 {
		return record.ApproachStuck, fmt.Sprintf("attempt %d failed in the same way as attempt %d",
			last.Number, earlier[i].Number)
	}
	if !slices.ContainsFunc(earlier, func(f failure) bool { return !last.betterThan(f) }) {
		return record.ApproachWorking, fmt.Sprintf("attempt %d is the best so far, with %s",
			last.Number, text.Count(len(last.keys), "finding"))
	}
	if n >= 3 && before.betterThan(last) && failures[n-3].betterThan(before) && last.counted {
		return record.ApproachWrong, fmt.Sprintf("the last two attempts each made it worse, and it has %s",
			text.Count(len(last.keys), "finding"))
	}
	if last.counted && !before.betterThan(last) &&
		!slices.ContainsFunc(earlier, func(f failure) bool { return shares(f, last) }) {
		return record.ApproachWorking, fmt.Sprintf("attempt %d fixed every earlier finding, and met new ones", last.Number)
	}
	return record.ApproachStruggling, fmt.Sprintf("attempt %d came no nearer than an earlier one", last.Number)
}

func shares(a, b failure) bool {
	for key := range a.keys {
		if b.keys[key] {
			return true
		}
	}
	return false
}

func risksOf(step *record.Step, attempts []*record.Attempt, failures []failure) (risks []record.Risk) {
	add := func(r record.Risk, format string, args ...any) {
		r.Description, r.Probability = fmt.Sprintf(format, args...), hundredths(r.Probability)
		risks = append(risks, r)
	}
	last := failures[len(failures)-1]
	if spent := WorkingTime(attempts); step.Estimate > 0 && spent > step.Estimate {
		overrun := 1 - float64(step.Estimate)/float64(2*spent) // From a half, as the estimate is passed.
		add(record.Risk{Type: "time", Probability: overrun, Impact: 0.3, Remedy: "split the step"},
			"it has taken %s, against an estimate of %s", text.Duration(spent), text.Duration(step.Estimate))
	}
	if left := step.Allowance - step.Attempts; left == 1 {
		failsAgain := float64(len(failures)+1) / float64(len(failures)+2)
		add(record.Risk{Type: "time", Probability: failsAgain, Impact: 0.8, Remedy: "leave a note before it starts"},
			"one attempt is left")
	}
	if unexpected := unexpectedFiles(step, last.Attempt); len(unexpected) > 0 {
		share := float64(len(unexpected)) / float64(len(last.Files))
		remedy := "check that they belong, or say in a note to leave them alone"
		add(record.Risk{Type: "scope", Probability: share, Impact: 0.4, Remedy: remedy},
			"it changes files that the step does not name: %s", text.Paths(unexpected))
	}
	if last.broken {
		remedy := "have it mended first, or go back to an attempt that builds"
		add(record.Risk{Type: "technical", Probability: 0.5, Impact: 0.6, Remedy: remedy},
			"the build is broken, which may hide other failures")
	}
	for _, f := range slices.Backward(failures) {
		if i := slices.IndexFunc(f.Gates, func(r record.GateResult) bool { return r.Kind == record.GateGuard }); i >= 0 {
			add(record.Risk{Type: "quality", Probability: 0.5, Impact: 0.9, Remedy: "read the diff, or have the step reviewed"},
				"attempt %d failed the %s", f.Number, f.Gates[i].Name)
			break
		}
	}
	return risks
}

// Model returns the model for a step's next attempt. From a list that is ordered by strength, it
// takes the next once two attempts with one have failed and the step is not working out.
func Model(models []string, first string, attempts []*record.Attempt) string {
	if first == "" && len(models) > 0 {
		first = models[0]
	}
	rung := slices.Index(models, first)
	if rung < 0 {
		return first
	}
	failures, since := failuresOf(attempts), 0
	for i := range failures {
		if approach, _ := approachOf(failures[:i+1]); approach != record.ApproachWorking && i > since &&
			rung+1 < len(models) {
			rung, since = rung+1, i+1
		}
	}
	return models[rung]
}
