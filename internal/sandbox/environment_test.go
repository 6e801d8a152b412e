package sandbox

import (
	"strings"
	"testing"
)

func TestWhichVariablesAreWithheld(t *testing.T) {
	credentials := []string{
		"GITHUB_TOKEN=x", "AWS_SECRET_ACCESS_KEY=x", "AWS_ACCESS_KEY_ID=x", "PGPASSWORD=x", "DB_PASSWORD=1234", "MYSQL_PWD=x",
		"npm_config__authToken=x", "STRIPE_KEY_2=x", "SSH_AUTH_SOCK=/x", "GIT_ASKPASS=/x", "SENTRY_DSN=x",
		"DATABASE_URL=postgres://shop:word@db.example.test/shop", "CONNECTION=Server=x;Password=y",
		"ODD=ghp_" + strings.Repeat("a", 36),
	}
	ordinary := []string{
		"PATH=/bin", "PWD=/x", "OLDPWD=/x", "GIT_AUTHOR_NAME=x", "XAUTHORITY=/x", "KEYBOARD=us", "MONKEY=x",
		"MAX_THINKING_TOKENS=4000", "TOKEN_LIMIT=4000", "TOKENIZERS_PARALLELISM=x", "SKIP_AUTH=true", "GIT_CONFIG_KEY_0=a.b",
		"DATABASE_URL=postgres://test:test@localhost/test", "REMOTE=ssh://git@example.test/x",
		"https_proxy=http://me:word@proxy.example.test", "PIP_INDEX_URL=https://me:word@index.example.test",
	}
	if kept, _ := environment(credentials).split(nil); len(kept) > 0 {
		t.Errorf("kept %q", kept)
	}
	if _, withheld := environment(ordinary).split(nil); len(withheld) > 0 {
		t.Errorf("withheld %q", withheld)
	}
}
