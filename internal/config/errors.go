package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"
)

// synonyms are words that people reach for and that no spelling check would connect.
var synonyms = map[string]string{
	"gate.command": "gate.run", "gate.cmd": "gate.run", "gate.cwd": "gate.dir",
	"agent.type": "agent.kind", "agent.extra_args": "agent.args",
	"run.retries": "run.attempts", "run.max_attempts": "run.attempts", "run.max_retries": "run.attempts",
}

func unknownKey(key toml.Key) error {
	name := strings.ToLower(key.String())
	best := synonyms[name]
	// A near miss in the same table wins over the same word in another.
	for _, part := range []func(string) string{strings.TrimSpace, lastPart} {
		limit := max(2, len(lastPart(name))/3) + 1
		nearest := ""
		for _, known := range Keys() {
			if distance := levenshtein.ComputeDistance(part(name), part(known.Name)); distance < limit {
				nearest, limit = known.Name, distance
			}
		}
		best = cmp.Or(best, nearest)
	}
	if best != "" {
		return fmt.Errorf("unknown key %q; did you mean %q?", key.String(), best)
	}
	table, _, nested := strings.Cut(name, ".")
	var known []string
	for _, k := range Keys() {
		if nested && strings.HasPrefix(k.Name, table+".") || !nested && !strings.Contains(k.Name, ".") {
			known = append(known, k.Name)
		}
	}
	return fmt.Errorf("unknown key %q; the keys here are %s", key.String(), strings.Join(known, ", "))
}

func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

var typeMismatch = regexp.MustCompile(`(?:line (\d+) )?\(last key "([^"]+)"\): (?:incompatible types|type mismatch)`)

// explain rewords the decoder's errors, which speak of Go's types.
func explain(err error) error {
	if m := typeMismatch.FindStringSubmatch(err.Error()); m != nil {
		for _, key := range Keys() {
			if key.Name == m[2] {
				return fmt.Errorf("line %s: %s must be %s", m[1], key.Name, describe(key))
			}
		}
	}
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		if syntax.LastKey != "" {
			return fmt.Errorf("line %d, at %s: %s", syntax.Position.Line, syntax.LastKey, syntax.Message)
		}
		return fmt.Errorf("line %d: %s", syntax.Position.Line, syntax.Message)
	}
	return err
}

func describe(key Key) string {
	if key.Type.Kind() == reflect.Pointer {
		key.Type = key.Type.Elem()
	}
	switch key.Type.Kind() {
	case reflect.String:
		return "text in quotes"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		if key.Type.Elem().Kind() == reflect.Struct {
			return "written as [[" + key.Name + "]], with double brackets"
		}
		return `a list, such as ["first", "second"]`
	default:
		return "a table, written as [" + key.Name + "]"
	}
}
