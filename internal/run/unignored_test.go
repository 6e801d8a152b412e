package run

import (
	"slices"
	"testing"
)

func TestUnignoredPackagesAreToldFromTheUsersWork(t *testing.T) {
	folders := FindUnignored([]string{
		"env/pyvenv.cfg", "env/lib/site-packages/a.py", "web/node_modules/a/b.js", "envoy.py",
	})
	if !slices.Equal(folders, Unignored{"env", "web/node_modules"}) || !folders.Holds("env/bin/pip") ||
		folders.Holds("envoy.py") {
		t.Errorf("got %q", folders)
	}
}
