package branch

import (
	"strings"
	"testing"
)

func TestRouteOfAPullRequest(t *testing.T) {
	const fork = "remote.origin.url=o remote.upstream.url=u "
	for config, want := range map[string]string{
		"":                    " ",
		"remote.origin.url=o": "origin origin",
		"remote.origin.url=o branch.main.remote=.":                             "origin origin",
		"remote.origin.url=o remote.work.url=w branch.main.remote=work":        "work work",
		fork + "branch.main.remote=origin":                                     "origin upstream",
		fork + "branch.main.remote=upstream":                                   "origin upstream",
		fork + "remote.pushdefault=upstream":                                   "upstream upstream",
		fork + "remote.origin.gh-resolved=base":                                "origin origin",
		fork + "remote.pushdefault=upstream branch.main.pushremote=origin":     "origin upstream",
		fork + "branch.main.pushremote=origin branch.run.pushremote=upstream":  "upstream upstream",
		"remote.origin.url=o branch.run.pushremote=git@example.com:me/app.git": "git@example.com:me/app.git origin",
	} {
		settings := map[string]string{}
		for setting := range strings.FieldsSeq(config) {
			key, value, _ := strings.Cut(setting, "=")
			settings[key] = value
		}
		if route := routeOf(settings, "run", "main"); route.Push.Name+" "+route.Base.Name != want {
			t.Errorf("%s: got %v, want %s", config, route, want)
		}
	}
}
