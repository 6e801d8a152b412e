package record

// Flag qualifies a step's commit.
type Flag string

// The flags of a commit.
const (
	FlagUnverified Flag = "unverified"
	FlagUnchanged  Flag = "unchanged"
	FlagManual     Flag = "manual"
	FlagByHand     Flag = "fixed-by-hand"
	FlagRedFirst   Flag = "red-first"
)

// Phrase returns the flag as the end of a sentence about a step.
func (f Flag) Phrase() string {
	switch f {
	case FlagUnverified:
		return "is unverified: no gate covers its changes"
	case FlagUnchanged:
		return "is unchanged: the agent found nothing to do"
	case FlagManual:
		return "is manual: part of it is a person's to do or check"
	case FlagRedFirst:
		return "is red-first: it adds tests that fail until a later step"
	case FlagByHand:
		return "was fixed by hand"
	default:
		return "is " + string(f)
	}
}
