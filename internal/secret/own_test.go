package secret

import (
	"slices"
	"strings"
	"testing"
)

func valuesOf(secrets []Own) []string {
	var values []string
	for _, own := range secrets {
		values = append(values, own.Value)
	}
	return values
}

func TestAValueInAnEnvFileIsSecretWhateverItsShape(t *testing.T) {
	for line, want := range map[string][]string{
		`DB_PASSWORD=Oak-Lantern-73!`:                        {"Oak-Lantern-73!"},
		`export SMTP_PASS="rain and 'snow'" # for mail`:      {"rain and 'snow'"},
		`ADMIN_PW='a#b$c'`:                                   {"a#b$c"},
		"SESSION_SECRET=sunflower # rotate it\r":             {"sunflower"},
		`# OLD_TOKEN=retired-but-valid`:                      {"retired-but-valid"},
		`DOOR_PIN=7391`:                                      {"7391"},
		`ACME=green-otter-paints-walls`:                      {"green-otter-paints-walls"},
		`SIGNING_KEY=/k3Jd9Qw2Lm8Zx7Cv5Bn1/aa`:               {"/k3Jd9Qw2Lm8Zx7Cv5Bn1/aa"},
		`DATABASE_URL=postgres://app:p%40ss-w0rd@db.test/db`: {"p%40ss-w0rd", "p@ss-w0rd"},
		`CACHE=redis://:un@escaped/1@cache:6379`:             {"un@escaped/1"},
		`JDBC=jdbc:mysql://db/app?user=app&password=tulip9`:  {"tulip9"},
		`MAIN_DB=Server=db;Uid=app;Pwd=tulip9;`:              {"tulip9"},
		`HOOK=https://chat.test/hooks/Zq8Lm3Xc7Vb1Nk5Jh9Gf`:  {"Zq8Lm3Xc7Vb1Nk5Jh9Gf"},
		"TLS_KEY=\"top\nZq8Lm3Xc7Vb1Nk5Jh9Gf\"\nPORT=1":      {"Zq8Lm3Xc7Vb1Nk5Jh9Gf", "top\nZq8Lm3Xc7Vb1Nk5Jh9Gf"},
		"A_KEY=first-one\nA_KEY=second-one":                  {"first-one", "second-one"},
	} {
		if got := valuesOf(FromEnvFile(".env", line)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestAnOrdinaryValueIsNoSecret(t *testing.T) {
	const ordinary = `PORT=8080
DEBUG=true
USE_AUTH=false
EMPTY_SECRET=
NODE_ENV=development
STAGE=production
LOG=info,warn
RETRY_AFTER=30000ms
ACCESS_TOKEN_TTL=3600
MAX_TOKENS=4096
UPLOADS=/var/lib/shop/uploads
STORE=./data/shop.db
GOOGLE_APPLICATION_CREDENTIALS=keys/service.json
PASSWORD_FILE=/run/secrets/db
API=https://api.example.test/v2/orders?page=1
AUTH_URL=http://localhost:3000/api/auth
DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop
OTHER_URL=postgres://shop:${DB_PASSWORD}@db/shop
BIND=127.0.0.1:8080
UPSTREAM=db.internal.example.test
CONTACT=help@example.test
AWS_REGION=eu-central-1
APP_NAME="Corner Shop"
OPENAI_MODEL=gpt-4o-mini
API_KEY=your-key-here
JWT_SECRET=changeme
COPY=${OTHER}
NEXT_PUBLIC_MAP_KEY=Zq8Lm3Xc7Vb1Nk5Jh9Gf
`
	found := slices.Concat(FromEnvFile(".env", ordinary), FromEnvironment(strings.Split(ordinary, "\n")))
	if len(found) > 0 {
		t.Errorf("got %q", found)
	}
}

func TestMostOfAnEnvironmentIsOrdinary(t *testing.T) {
	got := valuesOf(FromEnvironment([]string{
		"PWD=/home/me/shop", "OLDPWD=/home/me", "PATH=/nix/store/k3jd9qw2lm8zx7cv5bn1-go/bin:/bin", "TERM=xterm-256color",
		"SSH_AUTH_SOCK=/tmp/ssh-Zq8Lm3Xc7Vb1Nk5J/agent.1", "GOFLAGS=-mod=mod", "GITHUB_REPOSITORY=someone/shop-front",
		"GITHUB_SHA=3f786850e387550fdab836ed7e6dc881de23001b", "LS_COLORS=rs=0:di=01;34", "GIT_AUTHOR_NAME=Some One",
		"PGPASSWORD=open sesame", "ACME=Zq8Lm3Xc7Vb1Nk5Jh9Gf", "HTTPS_PROXY=http://me:tulip9@proxy:3128",
	}))
	if want := []string{"open sesame", "Zq8Lm3Xc7Vb1Nk5Jh9Gf", "tulip9"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASecretIsFoundHoweverItIsSpelled(t *testing.T) {
	for _, c := range []struct {
		value, text string
		found       bool
	}{
		{`a"b&c d!`, `password: a"b&c d!`, true},
		{`a"b&c d!`, `{"password": "a\"b&c d!"}`, true},
		{`a"b&c d!`, `https://x.test/?p=a%22b%26c+d%21`, true},
		{"tulip9x", "password: dHVsaXA5eA==", true},
		{"7391", "pin = 7391", true},
		{"7391", "hash = a173915 and 73910", false},
		{"7391", "17391, 7391", true},
		{"Oak-Lantern-73", "xOak-Lantern-73x", true},
	} {
		if _, offset := (Own{Value: c.value}).Find(c.text); (offset >= 0) != c.found {
			t.Errorf("%q in %q: at %d", c.value, c.text, offset)
		}
	}
}

func TestAValueThatCouldBeChanceIsMaskedOnlyWhereItStandsAlone(t *testing.T) {
	var mask Mask
	for _, value := range []string{"123456", "x7!", "Oak-Lantern-73"} {
		mask.Learn(Own{Value: value}.Secrets())
	}
	text := "123456 took 91234567ns, x7! xOak-Lantern-73 T2FrLUxhbnRlcm4tNzM="
	mask.Hide(&text)
	if want := "[masked] took 91234567ns, [masked] x[masked] [masked]="; text != want {
		t.Errorf("got %q, want %q", text, want)
	}
	if slices.Contains(mask.Spellings(), "123456") {
		t.Error("a number would be replaced inside the store's JSON")
	}
}
