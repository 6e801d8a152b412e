package sandbox

import (
	"slices"
	"strings"
	"testing"
)

func TestSeatbeltProfileDeniesByDefaultAndKeepsPathsOutOfItsText(t *testing.T) {
	const awkward = `/tmp/a/x") (allow default) ("`
	profile, parameters := seatbeltProfile(rules{
		{"/tmp", writable, true}, {awkward, hidden, true}, {awkward + "/objects", readable, true},
	})
	want := []string{"-DPATH0=/tmp", "-DPATH1=" + awkward, "-DPATH2=" + awkward + "/objects", "-DPATH3=/tmp/a"}
	if !slices.Equal(parameters, want) {
		t.Errorf("got the parameters %q", parameters)
	}
	rest := profile
	for _, line := range []string{
		"(deny default)",
		`(allow file-read-data file-write* (subpath (param "PATH0")))`,
		`(deny file-read-data file-write* (subpath (param "PATH1")))`,
		`(allow file-read-data (subpath (param "PATH2")))`,
		`(deny file-write-unlink (literal (param "PATH3")))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, line); !found {
			t.Fatalf("%s is missing, or out of order, in:\n%s", line, profile)
		}
	}
	if strings.Contains(profile, "allow default") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("the profile is not sound:\n%s", profile)
	}
}
