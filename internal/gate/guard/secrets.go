package guard

import (
	"cmp"
	"slices"
	"strings"

	"gatekeeper/internal/secret"
)

// Secrets returns those that the changed files did not hold before.
func (c *Change) Secrets() []secret.Secret {
	if c.secrets != nil {
		return *c.secrets
	}
	secrets := slices.Clone(c.inLarge)
	for _, f := range c.Files {
		if !c.Settings.Secrets || matches(c.Settings.Allow, f.Path) {
			continue
		}
		own := c.ownSecretsIn(f)
		secrets = append(secrets, own...)
		for _, found := range secret.Scan(f.Path, c.addedText(f)) {
			if slices.ContainsFunc(own, func(known secret.Secret) bool { return known.Value == found.Value }) {
				continue
			}
			if found.Value == "" || !slices.ContainsFunc(c.Files, func(other File) bool { return strings.Contains(other.Old, found.Value) }) {
				found.Line = 1 + strings.Count(f.New[:max(strings.Index(f.New, found.Value), 0)], "\n")
				secrets = append(secrets, found)
			}
		}
	}
	slices.SortFunc(secrets, func(a, b secret.Secret) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule))
	})
	c.secrets = &secrets
	return secrets
}

// WithoutSecrets returns the changed files that have one of Secrets, each with those masked. A file that is
// large, is not plain text, or is a secret as a whole, is replaced by the mask alone.
func (c *Change) WithoutSecrets() map[string][]byte {
	secrets, files := c.Secrets(), map[string][]byte{}
	if len(secrets) == 0 {
		return files
	}
	var mask secret.Mask
	mask.Learn(secrets)
	for _, own := range c.Own { // The guard names only the first spelling that it finds in a file.
		mask.Learn(own.Secrets())
	}
	for _, f := range c.Files {
		content := string(f.data)
		mask.Hide(&content)
		isLeft := func(s secret.Secret) bool {
			return s.File == f.Path && (f.New != string(f.data) || !s.Own && strings.Contains(content, s.Value))
		}
		isInFile := func(s secret.Secret) bool { return s.File == f.Path }
		if slices.ContainsFunc(secrets, isLeft) || slices.ContainsFunc(c.inLarge, isInFile) {
			content = secret.Masked + "\n"
		}
		if content != string(f.data) {
			files[f.Path] = []byte(content)
		}
	}
	return files
}

// addedText keeps a line on each side of what is new, since a replaced key keeps its old armour.
func (c *Change) addedText(f File) string {
	lines := strings.SplitAfter(f.New, "\n")
	var added strings.Builder
	for i, line := range lines {
		if slices.ContainsFunc(lines[max(0, i-1):min(len(lines), i+2)], c.isNewLine) {
			added.WriteString(line)
		}
	}
	return added.String()
}
