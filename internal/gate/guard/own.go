package guard

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/text"
)

// variablesFile matches the names of files in which people keep their variables.
var variablesFile = regexp.MustCompile(`^\.env([._-].+)?$|\.env$|^\.envrc(\..+)?$|^\.dev\.vars$|^\.flaskenv$`)

const maxVariablesBytes = 1 << 20

// SecretsInCheckout returns the secrets in the files of variables in the user's checkout.
func SecretsInCheckout(ctx context.Context, checkout *git.Repo) ([]secret.Own, error) {
	files, err := variablesFiles(ctx, checkout)
	if err != nil {
		return nil, fmt.Errorf("look for .env files: %w", err)
	}
	var own []secret.Own
	for _, file := range files {
		own = append(own, secret.FromEnvFile(file, readVariables(filepath.Join(checkout.Root, file)))...)
	}
	return own, nil
}

// variablesFiles lists those in every folder that has tracked files, and in the folders directly
// under one. It does not walk a whole ignored folder, which may be of any size.
func variablesFiles(ctx context.Context, checkout *git.Repo) ([]string, error) {
	listed, err := checkout.Run(ctx, "ls-files", "-z", "--cached", "--others", "--directory")
	if err != nil {
		return nil, err
	}
	var files []string
	for entry := range strings.SplitSeq(listed, "\x00") {
		if !strings.HasSuffix(entry, "/") {
			files = appendIfVariables(files, entry)
			continue
		}
		children, _ := os.ReadDir(filepath.Join(checkout.Root, entry)) // The agent cannot read it either.
		for _, child := range children {
			files = appendIfVariables(files, entry+child.Name())
		}
	}
	return files, nil
}

func appendIfVariables(files []string, file string) []string {
	if name := path.Base(file); variablesFile.MatchString(name) && !envTemplate.MatchString(name) {
		return append(files, file)
	}
	return files
}

// readVariables returns nothing for a folder or a named pipe, as a password manager may put there.
func readVariables(file string) string {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxVariablesBytes {
		return ""
	}
	data, _ := os.ReadFile(file)
	return text.Decode(data)
}

// Uncommitted leaves out the values that a commit already holds. They are no secret, whatever their names.
func Uncommitted(ctx context.Context, repo *git.Repo, commit git.CommitID, own []secret.Own) ([]secret.Own, error) {
	own, err := withoutObjectIDs(ctx, repo, own)
	if err != nil {
		return nil, err
	}
	// The values go to git on its input, where no other process sees them.
	var patterns strings.Builder
	for _, candidate := range own {
		if !strings.Contains(candidate.Value, "\n") {
			patterns.WriteString(candidate.Value + "\n")
		}
	}
	if patterns.Len() == 0 || commit == "" { // A new repository has no commit.
		return own, nil
	}
	lines, err := repo.Feed(ctx, patterns.String(),
		"grep", "-I", "-h", "--no-color", "--no-recurse-submodules", "--fixed-strings", "-f", "-", string(commit), "--")
	if err != nil && !git.ExitedWith(err, 1) {
		return nil, fmt.Errorf("look for values that are already committed: %w", err)
	}
	return slices.DeleteFunc(own, func(candidate secret.Own) bool {
		_, offset := candidate.Find(lines)
		return offset >= 0
	}), nil
}

var objectID = text.Pattern(`^[0-9a-f]{7,64}$`)

// withoutObjectIDs leaves out the ids of the repository's commits, which scripts and CI keep in variables.
// They look random, and masking one would damage the run's own records.
func withoutObjectIDs(ctx context.Context, repo *git.Repo, own []secret.Own) ([]secret.Own, error) {
	var ids []string
	for _, candidate := range own {
		if objectID().MatchString(candidate.Value) {
			ids = append(ids, candidate.Value)
		}
	}
	if len(ids) == 0 {
		return own, nil
	}
	answers, err := repo.Feed(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--batch-check=%(objecttype)")
	if err != nil {
		return nil, fmt.Errorf("look for values that are ids of commits: %w", err)
	}
	for i, answer := range strings.Split(answers, "\n") {
		if answer == "commit" || answer == "tree" {
			own = slices.DeleteFunc(own, func(candidate secret.Own) bool { return candidate.Value == ids[i] })
		}
	}
	return own, nil
}

// ownSecretsIn returns those that a file did not hold before, each as the file spells it.
func (c *Change) ownSecretsIn(f File) []secret.Secret {
	content := f.New
	if content == "" && len(c.Own) > 0 {
		content = string(f.data)
	}
	var found []secret.Secret
	for _, own := range c.Own {
		spelling, offset := own.Find(content)
		if _, before := own.Find(f.Old); offset < 0 || before >= 0 {
			continue
		}
		if slices.ContainsFunc(found, func(known secret.Secret) bool { return known.Value == spelling }) {
			continue
		}
		line := 1 + strings.Count(content[:offset], "\n")
		found = append(found, secret.Secret{File: f.Path, Rule: own.Origin(), Value: spelling, Line: line, Own: true})
	}
	return found
}
