package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

const (
	maxReportBytes = 1 << 20
	maxReportField = 4000
	maxReportList  = 10
)

// ReportStatuses are the statuses that a report may have.
var ReportStatuses = []record.ReportStatus{
	record.ReportDone, record.ReportUnchanged, record.ReportRedFirst,
	record.ReportManual, record.ReportBlocked, record.ReportReplan,
}

func checkStatus(status record.ReportStatus) error {
	if !slices.Contains(ReportStatuses, status) {
		return fmt.Errorf("its status is %q, which is not one of %v", text.Truncate(string(status), 40), ReportStatuses)
	}
	return nil
}

// ReadAnswer decodes the JSON that an agent left at path, and reports whether it left any.
func ReadAnswer(path string, answer any) (found bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case !info.Mode().IsRegular() || info.Size() > maxReportBytes:
		return false, fmt.Errorf("it is not a file of at most %d MB", maxReportBytes>>20)
	}
	data, err := os.ReadFile(path)
	source := text.Decode(data)
	if err != nil || strings.TrimSpace(source) == "" {
		return false, err
	}
	if err := json.Unmarshal([]byte(source), answer); err != nil {
		return false, fmt.Errorf("it is not JSON of the form that was asked for: %w", err)
	}
	return true, nil
}

// CutAnswer shortens an answer that is far too large to be used, so that nothing later has to read it all.
// It stays too large.
func CutAnswer(path string) error {
	const kept = maxReportBytes + 1
	if info, _ := os.Lstat(path); info == nil || !info.Mode().IsRegular() || info.Size() <= kept {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	// It is replaced and not truncated, since it may be a hard link to another file.
	return text.Replace(path, io.LimitReader(file, kept), 0o600)
}

// WriteAnswer saves an answer for ReadAnswer, replacing an earlier one.
func WriteAnswer(path string, answer any) error {
	data, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// ReadReport returns the report at path, or nil if the agent left none.
func ReadReport(path string) (*record.Report, error) {
	report := record.Report{Status: record.ReportDone}
	if found, err := ReadAnswer(path, &report); !found {
		return nil, err
	}
	for _, list := range []*[]string{&report.Decisions, &report.Lessons, &report.Dependencies, &report.Blockers} {
		*list = slices.DeleteFunc((*list)[:min(len(*list), maxReportList)], func(s string) bool {
			return strings.TrimSpace(s) == ""
		})
	}
	if !slices.Contains(record.BlockerTypes, report.BlockerType) {
		report.BlockerType = ""
	}
	for _, field := range report.Texts() {
		*field = text.Truncate(strings.TrimSpace(*field), maxReportField)
	}
	return &report, checkStatus(report.Status)
}
