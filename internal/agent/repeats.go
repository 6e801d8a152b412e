package agent

import "hash/maphash"

// MaxRepeats is how often one call may fail, with no progress in between, before its attempt is
// ended. It leaves room for waiting on a server that is slow to start.
const MaxRepeats = 15

// maxRemembered bounds the calls that are remembered of a session, which may be of any length.
const maxRemembered = 10_000

// Call is a tool call that has ended.
type Call struct {
	// Identity is the same for two calls that ask for the same thing. Description is for people.
	Identity, Description string
	Failed                bool
	// MayHaveFailed is for an agent that does not say. Identity then includes the call's answer, and
	// the same answer again counts as a failure.
	MayHaveFailed bool
}

var callSeed = maphash.MakeSeed()

// repeats counts each call's failures since the agent last made progress, which is a call that
// succeeds for the first time. So a test that fails after each new edit is no repeat, but one that
// fails after each `git status` is.
type repeats struct {
	succeeded map[uint64]bool
	failures  map[uint64]int
}

// add returns how often the call has now failed.
func (r *repeats) add(call Call) int {
	if r.succeeded == nil || len(r.succeeded)+len(r.failures) > maxRemembered {
		r.succeeded, r.failures = map[uint64]bool{}, map[uint64]int{}
	}
	id := maphash.String(callSeed, call.Identity)
	switch {
	case call.Failed, call.MayHaveFailed && r.succeeded[id]:
		r.failures[id]++
	case r.succeeded[id]:
		delete(r.failures, id)
	default:
		r.succeeded[id] = true
		clear(r.failures)
	}
	return r.failures[id]
}
