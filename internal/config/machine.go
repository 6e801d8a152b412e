package config

import (
	"cmp"
	"os"
	"os/user"
	"regexp"
	"strconv"
	"strings"
)

// Machine names the account whose checkouts this process can reach, among those that share a store.
func Machine() string {
	if name := strings.TrimSpace(os.Getenv("GATEKEEPER_MACHINE")); name != "" {
		return name
	}
	account := strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		account = current.Username
	}
	return account + "@" + HostName()
}

// HostName is this host's, without its domain, which a laptop changes with each network.
func HostName() string {
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	return cmp.Or(host, "localhost")
}

// Credentials returns the values of the variables in the environment whose names say that they are secret.
func Credentials() (values []string) {
	// A shorter value may as well be a word, and one that starts with a slash is a file's name.
	const shortest = 12
	secret := regexp.MustCompile(`(?i)(^|_)(KEY|TOKEN|SECRET|PAT)$|PASSWORD$`)
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= shortest && value[0] != '/' && secret.MatchString(name) {
			values = append(values, value)
		}
	}
	return values
}
