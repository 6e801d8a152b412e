package config

import (
	"reflect"
)

// Key is a setting that a config file may hold.
type Key struct {
	// Name is dotted, as in "agent.kind".
	Name string
	Type reflect.Type
}

// Keys lists every table and setting.
func Keys() []Key {
	var keys []Key
	for table := range reflect.TypeFor[Config]().Fields() {
		name, fields := table.Tag.Get("toml"), table.Type
		keys = append(keys, Key{name, table.Type})
		if fields.Kind() == reflect.Slice {
			fields = fields.Elem()
		}
		for field := range fields.Fields() {
			keys = append(keys, Key{name + "." + field.Tag.Get("toml"), field.Type})
		}
	}
	return keys
}
