package agent

import (
	"encoding/json"
	"errors"
	"fmt"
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

// ReadReport returns the report at path, or nil if the agent left none.
func ReadReport(path string) (*record.Report, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxReportBytes:
		return nil, fmt.Errorf("it is not a file of at most %d MB", maxReportBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	source := text.Decode(data)
	if strings.TrimSpace(source) == "" {
		return nil, nil
	}
	report := record.Report{Status: record.ReportDone}
	if err := json.Unmarshal([]byte(source), &report); err != nil {
		return nil, fmt.Errorf(`it is not JSON of the form {"status": "done", "summary": "..."}: %w`, err)
	}
	for _, field := range []*string{&report.Summary, &report.Subject, &report.Question} {
		*field = text.Truncate(strings.TrimSpace(*field), maxReportField)
	}
	return &report, checkStatus(report.Status)
}

// WriteReport saves a report for ReadReport, replacing an earlier one.
func WriteReport(path string, report record.Report) error {
	if err := checkStatus(report.Status); err != nil {
		return err
	}
	data, err := json.Marshal(report)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
