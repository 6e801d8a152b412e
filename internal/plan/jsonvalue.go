package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
)

// isJSON goes by the file's name, or for text that has none, by whether it is a JSON object.
func isJSON(source, name string) bool {
	return strings.EqualFold(path.Ext(name), ".json") ||
		strings.HasPrefix(strings.TrimSpace(source), "{") && json.Valid([]byte(source))
}

// jsonValue is a value with its place in the file, which a tick needs in order to change nothing else.
type jsonValue struct {
	// key is its name in its object, and text what it is, unless it has members.
	key, text string
	members   []*jsonValue
	// from and to are the offsets of its first token.
	from, to int
}

func readJSON(source, name string) (*jsonValue, error) {
	var whole json.RawMessage
	if err := json.Unmarshal([]byte(source), &whole); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += strings.Count(source[:syntax.Offset], "\n")
		}
		return nil, fmt.Errorf("%s:%d: this is not valid JSON: %w", name, line, err)
	}
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	return nextValue(decoder, source), nil
}

// nextValue reads from JSON that is known to be valid.
func nextValue(decoder *json.Decoder, source string) *jsonValue {
	rest := strings.TrimLeft(source[decoder.InputOffset():], " \t\r\n:,")
	token, _ := decoder.Token()
	v := &jsonValue{from: len(source) - len(rest), to: int(decoder.InputOffset())}
	opener, hasMembers := token.(json.Delim)
	if !hasMembers {
		if token != nil {
			v.text = fmt.Sprint(token)
		}
		return v
	}
	for decoder.More() {
		var token json.Token
		if opener == '{' {
			token, _ = decoder.Token()
		}
		member := nextValue(decoder, source)
		member.key, _ = token.(string)
		v.members = append(v.members, member)
	}
	_, _ = decoder.Token()
	return v
}

// get returns the member that has a key, or an empty value.
func (v *jsonValue) get(key string) *jsonValue {
	for _, member := range v.members {
		if member.key == key {
			return member
		}
	}
	return &jsonValue{}
}

// texts returns a value's text, or those of all that is in it.
func (v *jsonValue) texts() (texts []string) {
	if v.text != "" {
		return []string{v.text}
	}
	for _, member := range v.members {
		for _, text := range member.texts() {
			if member.key != "" {
				text = member.key + ": " + text
			}
			texts = append(texts, text)
		}
	}
	return texts
}
