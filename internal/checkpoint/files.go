package checkpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/text"
)

const maxBytes = 5 << 20

// DamagedError means that a file is there, but cannot be understood.
type DamagedError struct {
	Name  string
	Cause error
}

func (e *DamagedError) Error() string { return fmt.Sprintf("%s is damaged: %v", e.Name, e.Cause) }

// object is a JSON object whose members are kept as they were written.
type object map[string]json.RawMessage

func parseObject(source, name string) (object, error) {
	var o object
	err := json.Unmarshal([]byte(source), &o)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d is not valid JSON (%w)", 1+strings.Count(source[:max(0, syntax.Offset-1)], "\n"), err)
	} else if err != nil || o == nil {
		err = errors.New("it is not a JSON object")
	}
	if err != nil {
		return nil, &DamagedError{name, err}
	}
	return o, nil
}

func (o object) text(key string) string { return textOf(o[key]) }

// textOf words any value: a string as itself, a list a line for each member, and null as nothing.
func textOf(raw json.RawMessage) string {
	var s string
	var list []json.RawMessage
	switch {
	case raw == nil, json.Unmarshal(raw, &s) == nil:
		return s
	case json.Unmarshal(raw, &list) == nil:
		var lines []string
		for _, member := range list {
			lines = append(lines, textOf(member))
		}
		return strings.Join(lines, "\n")
	}
	return string(raw)
}

type member struct {
	key   string
	value any
}

// with encodes the given members in order, and then the object's others.
func (o object) with(members ...member) []byte {
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if !slices.ContainsFunc(members, func(m member) bool { return m.key == key }) {
			members = append(members, member{key, o[key]})
		}
	}
	var parts []string
	for _, m := range members {
		parts = append(parts, string(encode(m.key))+":"+string(encode(m.value)))
	}
	return []byte("{" + strings.Join(parts, ",") + "}")
}

func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Every value here is a string, or JSON that was read.
	return bytes.TrimSpace(out.Bytes())
}

func indented(value any) string {
	var out bytes.Buffer
	_ = json.Indent(&out, encode(value), "", "  ")
	return out.String() + "\n"
}

func exists(root, name string) bool {
	_, err := os.Lstat(filepath.Join(root, name))
	return err == nil
}

// freeName returns stem+extension, with a number between them if that is taken.
func freeName(root, stem, extension string) string {
	name := stem + extension
	for n := 2; exists(root, name); n++ {
		name = stem + "-" + strconv.Itoa(n) + extension
	}
	return name
}

// ReadText returns the text of a file in a checkout, and whether there is one.
func ReadText(root, name string) (string, bool, error) {
	file := filepath.Join(root, name)
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist), err != nil && !exists(root, name):
		return "", false, nil
	case err == nil && (!info.Mode().IsRegular() || info.Size() > maxBytes):
		return "", true, &DamagedError{name, fmt.Errorf("it is not a file of up to %d MB", maxBytes>>20)}
	}
	data, err := os.ReadFile(file)
	return text.Decode(data), true, err
}

// WriteText replaces a file in a checkout atomically.
func WriteText(root, name, content string) error {
	if err := text.WriteFile(filepath.Join(root, name), []byte(content)); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}

// copyFile does not hold the file in memory, since a damaged one may be of any size.
func copyFile(root, from, to string) error {
	file, err := os.Open(filepath.Join(root, from))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return text.Replace(filepath.Join(root, to), file, 0o644)
}
