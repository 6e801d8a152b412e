package claude

import (
	"fmt"

	"golang.org/x/mod/semver"
)

// oldestVersion is the first that has --permission-prompts, the newest of the flags that gatekeeper passes.
const oldestVersion = "2.1.259"

// checkVersion accepts a program that gives no version, since a wrapper need not.
func checkVersion(version string) error {
	if version == "" || semver.Compare("v"+version, "v"+oldestVersion) >= 0 {
		return nil
	}
	return fmt.Errorf("the agent is too old: it is Claude Code %s, and gatekeeper needs %s or later; run `claude update`",
		version, oldestVersion)
}
