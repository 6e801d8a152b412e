package gate

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"gatekeeper/internal/record"
)

const maxReportBytes = 32 << 20

// usualReports are where tools put JUnit XML without being asked.
var usualReports = []string{
	"*.xml", "{reports,test-reports,test-results,build,out}/*.xml", "target/nextest/*/junit.xml",
}

// moduleReports are where Maven and Gradle put them, by the build folder of each module.
var moduleReports = map[string]string{
	"target": "{surefire,failsafe}-reports/TEST-*.xml", "build": "test-results/*/*.xml",
}

// reportsOfModules looks in a folder and some levels below it. A pattern for that would list the files of a
// level more, which in a large tree takes longer than many a gate.
func reportsOfModules(dir string, levels int) (files []string) {
	for folder, pattern := range moduleReports {
		built := filepath.Join(dir, folder)
		if _, err := os.Stat(built); err != nil {
			continue
		}
		matches, _ := doublestar.Glob(os.DirFS(built), pattern)
		for _, match := range matches {
			files = append(files, filepath.Join(built, match))
		}
	}
	if levels == 0 {
		return files
	}
	entries, _ := os.ReadDir(dir) // A folder that cannot be read has no reports.
	for _, entry := range entries {
		if !entry.Type().IsRegular() && entry.Name() != ".git" {
			files = append(files, reportsOfModules(filepath.Join(dir, entry.Name()), levels-1)...)
		}
	}
	return files
}

var xmlInLine = regexp.MustCompile(`[\w./-]+\.xml\b`)

// reportFiles returns what a gate may have written about its results since it began.
func reportFiles(g record.Gate, in instrumented, began time.Time) []string {
	files, _ := fs.Glob(os.DirFS(in.reports), "*")
	for i := range files {
		files[i] = filepath.Join(in.reports, files[i])
	}
	patterns := slices.Concat(usualReports, xmlInLine.FindAllString(g.Run, -1))
	if g.JUnit != "" {
		patterns = []string{g.JUnit}
	}
	for _, dir := range in.dirs {
		if g.JUnit == "" {
			files = append(files, reportsOfModules(dir, 2)...)
		}
		folders := listedOnce{os.DirFS(dir).(fs.StatFS), map[string][]fs.DirEntry{}}
		for _, pattern := range patterns {
			if filepath.IsAbs(pattern) {
				files = append(files, pattern)
			}
			matches, _ := doublestar.Glob(folders, filepath.Clean(pattern))
			for _, match := range matches {
				files = append(files, filepath.Join(dir, match))
			}
		}
	}
	slices.Sort(files)
	// File times come from a coarser clock than time.Now.
	began = began.Add(-10 * time.Millisecond)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool {
		info, err := os.Stat(file)
		return err != nil || !info.Mode().IsRegular() || info.Size() > maxReportBytes || info.ModTime().Before(began)
	})
}

// upToDateReports returns the reports that Gradle left as they were, for tasks such as ":app:test".
func upToDateReports(dirs, tasks []string) (files []string) {
	for _, task := range tasks {
		names := strings.Split(task, ":")
		project := filepath.Join(names[:len(names)-1]...)
		for _, dir := range dirs {
			matches, _ := filepath.Glob(filepath.Join(dir, project, "build", "test-results", names[len(names)-1], "*.xml"))
			files = append(files, matches...)
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool {
		info, err := os.Stat(file)
		return err != nil || !info.Mode().IsRegular() || info.Size() > maxReportBytes
	})
}

// listedOnce reads each folder once, however many patterns and their alternatives pass through it.
type listedOnce struct {
	fs.StatFS
	listed map[string][]fs.DirEntry
}

func (l listedOnce) ReadDir(name string) ([]fs.DirEntry, error) {
	if _, known := l.listed[name]; !known {
		l.listed[name], _ = fs.ReadDir(l.StatFS, name) // A folder that cannot be read has no reports.
	}
	return l.listed[name], nil
}
