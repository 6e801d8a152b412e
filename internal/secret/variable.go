package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// variable is a name and a value, which may be a secret or hold some.
type variable struct{ name, value string }

// lastWord matches a name whose last word is one of some.
func lastWord(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[_.-])(` + strings.Join(strings.Fields(words), "|") + `)S?(_?\d+)?$`)
}

var (
	secretName = regexp.MustCompile(`(?i)PASSW|PASSPHRASE|SECRET|TOKEN|CREDENTIAL|APIKEY|.[_.-]PWD$|` +
		`(^|[_.-])(KEY|PASS|PW|PAT|PIN|SALT|PEPPER|AUTH|COOKIE)([_.-]|$)`)
	// settingName says what a value is, even where the rest of the name says that it is about a secret.
	settingName = lastWord(`FILE PATH DIR HOME ROOT SOCK SOCKET HOST HOSTNAME DOMAIN PORT REGION ZONE
		NAME USER USERNAME EMAIL FROM TITLE ENV ENVIRONMENT MODE LEVEL TYPE KIND FORMAT MODEL VERSION
		PROVIDER DRIVER ADAPTER BACKEND METHOD ALGORITHM HEADER PREFIX SCOPE ISSUER AUDIENCE ENABLED
		TTL TIMEOUT EXPIRY EXPIRATION LIFETIME LENGTH SIZE LIMIT TOKENS OPTION OPT FLAG ARG MODULE
		LANG LOCALE TZ TIMEZONE DATABASE DB SCHEMA BUCKET QUEUE IMAGE TAG BRANCH SHA SHA256 COMMIT REV`)
	// publicName is one whose value a framework sends to every browser, or a public key.
	publicName = regexp.MustCompile(`(?i)^(NEXT_|EXPO_|NUXT_)?PUBLIC_|PUBLIC_KEY$|^GPG_KEY$|^GIT_CONFIG_KEY_`)

	// placeholder matches the values that projects use in place of a secret.
	placeholder = regexp.MustCompile(`(?i)^(true|false|none|null|undefined|required|optional|enabled|disabled|default|` +
		`local|dev|development|test|testing|dummy|example|sample|fake|todo|unset|root|admin|user|guest|pass|password|` +
		`secret|token|postgres|mysql|redis|minioadmin|change[_-]?(me|this|it)|placeholder|x+|\*+|<.*>|your[_ -].*|` +
		`\$\{.*\}|\$\(.*\)|(?-i:\$[A-Z_]+))$`)
	filePath = regexp.MustCompile(`^(~|\.{0,2})(/[\w.@ -]+)+/?(:.*)?$|^[\w./-]+\.(json|pem|key|crt|ya?ml|toml|txt|db|sqlite3?|log)$`)
	// plainValue matches a number with or without a unit, a word, a list of words, a host and an address.
	plainValue = regexp.MustCompile(`^(-?\d{1,9}(\.\d+)*[a-zA-Z]{0,3}|[A-Za-z][a-z]{0,14}(, ?[a-z]+)*|[A-Z]{1,12}|` +
		`([\w.+-]+@)?([a-z\d-]+\.)+[a-z]{2,}(:\d+)?|([a-z][a-z-]*|[\d.]+):\d+)$`)

	longRun = regexp.MustCompile(`[A-Za-z\d]{16,}`)
	address = regexp.MustCompile(`^([a-zA-Z][\w+.:-]*)://`)
	// userInfo is lenient, since people do not escape their passwords.
	userInfo = regexp.MustCompile(`://([^:/@\s]*)(?::(\S*))?@`)
	// parameter matches name=value in a query or a connection string.
	parameter = regexp.MustCompile(`(?:^|[?&;\s])([A-Za-z_][\w.-]*)=([^&;\s]+)`)
)

// A value under these lengths is no secret: the first if its name says that it is one, or else the second.
const minNamed, minUnnamed = 4, 8

// secrets returns the value, or the parts of it, that must not be committed.
func (v variable) secrets(source string) []Own {
	values := v.parts()
	if v.isSecret(source != Environment) {
		values = append(values, v.value)
		// A key is found again by any of its lines, however it is indented.
		if strings.Contains(v.value, "\n") {
			values = append(values, slices.DeleteFunc(strings.Fields(v.value), func(s string) bool { return !isRandom(s) })...)
		}
	}
	slices.Sort(values)
	var found []Own
	for _, value := range slices.Compact(values) {
		found = append(found, Own{Name: v.name, Source: source, Value: value})
	}
	return found
}

func (v variable) isSecret(inFile bool) bool {
	switch {
	case !couldBeSecret(v.value), publicName.MatchString(v.name), address.MatchString(v.value):
		return false
	case filePath.MatchString(v.value): // A key in base64 may start with a slash too, but has no dot.
		return v.saysSecret() && isRandom(v.value) && !strings.Contains(v.value, ".")
	case v.saysSecret():
		return true
	case settingName.MatchString(v.name), len(v.value) < minUnnamed, plainValue.MatchString(v.value):
		return false
	}
	return inFile || isRandom(v.value) && !strings.ContainsAny(v.value, " :")
}

func (v variable) saysSecret() bool {
	return secretName.MatchString(v.name) && !settingName.MatchString(v.name)
}

// parts returns the secrets inside a URL or a connection string, whose host and the like are ordinary.
func (v variable) parts() []string {
	if publicName.MatchString(v.name) {
		return nil
	}
	var parts []string
	if match := userInfo.FindStringSubmatch(v.value); match != nil {
		user, password := match[1], match[2]
		decoded, _ := url.PathUnescape(password)
		parts = append(parts, password, decoded)
		if isRandom(user) {
			parts = append(parts, user)
		}
	}
	for _, match := range parameter.FindAllStringSubmatch(v.value, -1) {
		if (variable{match[1], match[2]}).isSecret(false) || strings.EqualFold(match[1], "pwd") {
			parts = append(parts, match[2])
		}
	}
	// A webhook's secret is a part of its path.
	if parsed, err := url.Parse(v.value); err == nil && parsed.Host != "" {
		parts = append(parts, slices.DeleteFunc(strings.Split(parsed.Path, "/"), func(s string) bool { return !isRandom(s) })...)
	}
	return slices.DeleteFunc(parts, func(part string) bool { return !couldBeSecret(part) })
}

func couldBeSecret(value string) bool {
	return len(value) >= minNamed && !placeholder.MatchString(value)
}

// isRandom reports whether a value has a long run of letters and digits that is no word.
func isRandom(value string) bool {
	return slices.ContainsFunc(longRun.FindAllString(value, -1), func(run string) bool {
		return strings.ContainsAny(run, "0123456789") && entropy(run) > 3
	})
}
