package policy

import "gatekeeper/internal/record"

// noteActivity follows the start of an action. One that takes no time to speak of leaves the activity as it was.
func (d *draft) noteActivity(action Action) {
	switch action.Kind {
	case Prepare:
		d.Run.Activity = record.ActivityPreparing
	case Attempt:
		d.Run.Activity = record.ActivityCoding
		if d.OpenAttempt().Number > 1 {
			d.Run.Activity = record.ActivityFixing
		}
	case Survey, Check, CheckDebt:
		d.Run.Activity = record.ActivityTesting
	case Diagnose, Replan:
		d.Run.Activity = record.ActivityAssessing
	case Commit, Land, Deliver:
		d.Run.Activity = record.ActivityCommitting
	case Stop:
		d.Run.Activity = ""
	}
}

// Reviewing says that a check has begun to ask its reviewer, or with Ended that it has stopped.
type Reviewing struct{ Ended bool }

func (e Reviewing) apply(d *draft) error {
	d.Run.Activity = record.ActivityReviewing
	if e.Ended {
		d.Run.Activity = record.ActivityTesting
	}
	return nil
}
