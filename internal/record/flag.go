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
	FlagUnproven   Flag = "unproven"

	FlagChangedTests  Flag = "changed-tests"
	FlagChangedChecks Flag = "changed-checks"
	FlagRemovedTests  Flag = "removed-tests"
	FlagEmptyTest     Flag = "empty-test"
	FlagMissingFile   Flag = "missing-file"
	FlagStub          Flag = "stub"
	FlagSuppression   Flag = "suppression"
	FlagDetectsTests  Flag = "detects-tests"
	FlagOneSided      Flag = "one-sided"
	FlagSpecialCase   Flag = "special-case"
)

var flagPhrases = map[Flag]string{
	FlagUnverified:    "is unverified: no gate covers its changes",
	FlagUnchanged:     "is unchanged: the agent found nothing to do",
	FlagManual:        "is manual: part of it is a person's to do or check",
	FlagRedFirst:      "is red-first: it adds tests that fail until a later step",
	FlagByHand:        "was fixed by hand",
	FlagChangedTests:  "changed what old tests expect",
	FlagChangedChecks: "changed what a gate checks",
	FlagRemovedTests:  "removed or skipped tests",
	FlagEmptyTest:     "added a test that cannot fail",
	FlagMissingFile:   "never made a file that it was told to create",
	FlagStub:          "added a stub",
	FlagSuppression:   "added a suppression",
	FlagDetectsTests:  "added code that detects the test runner",
	FlagOneSided:      "kept only one side's version of a file",
	FlagSpecialCase:   "special-cased the input of a test that had just failed",
}

// IsDoubt reports whether the flag is a reason to look at the step before trusting it.
func (f Flag) IsDoubt() bool {
	return f != FlagUnchanged && f != FlagManual && f != FlagByHand && f != FlagRedFirst
}

// Phrase returns the flag as the end of a sentence about a step.
func (f Flag) Phrase() string {
	if phrase, known := flagPhrases[f]; known {
		return phrase
	}
	return "is " + string(f)
}
