package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)`)

// notices gathers the licence of everything that is linked or embedded in the program: Go, the
// modules, the C that a module carries, and the dashboard's scripts. A module with none is an error.
func notices(root string) ([]byte, error) {
	goRoot, err := goCommand(root, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	modules, err := goCommand(root, "list", "-deps", "-f",
		"{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}", "./cmd/gatekeeper")
	if err != nil {
		return nil, err
	}
	slices.Sort(modules)
	out := bytes.NewBufferString("gatekeeper includes the following software. The source of each Go module is at its path and version.\n")
	add := func(name string, files ...string) error {
		if len(files) == 0 {
			return fmt.Errorf("%s has no licence file; find out its terms before releasing", name)
		}
		fmt.Fprintf(out, "\n%s\n%s\n%[1]s\n", strings.Repeat("=", 80), name)
		for _, file := range files {
			terms, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "\n%s\n", bytes.TrimRight(terms, "\r\n"))
		}
		return nil
	}
	// Some distributions keep Go's own licence elsewhere. Its x/ modules have the same one.
	goLicence := licencesIn(goRoot[0])
	for _, module := range slices.Compact(modules) {
		name, dir, _ := strings.Cut(module, "\t")
		if goLicence == nil && strings.HasPrefix(name, "golang.org/x/") {
			goLicence = licencesIn(dir)
		}
		if err := add(name, licencesIn(dir)...); err != nil {
			return nil, err
		}
	}
	if err := add("The Go runtime and standard library", goLicence...); err != nil {
		return nil, err
	}
	for _, pattern := range []string{"packaging/licenses/*.txt", "internal/web/static/vendor/*.LICENSE"} {
		files, _ := filepath.Glob(filepath.Join(root, pattern))
		for _, file := range files {
			if err := add(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), file); err != nil {
				return nil, err
			}
		}
	}
	return out.Bytes(), nil
}

func licencesIn(dir string) (files []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() && licenceFile.MatchString(entry.Name()) {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// goCommand returns the lines that the go command prints.
func goCommand(dir string, args ...string) ([]string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), nil
}
