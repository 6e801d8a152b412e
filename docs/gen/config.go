package main

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"text/template"
	"time"

	"gatekeeper/internal/config"
)

//go:embed configuration.md.tmpl
var configPage string

type setting struct{ Name, Default, Meaning string }

type table struct {
	Name, Header, Meaning string
	Keys                  []setting
}

// configReference takes the keys and defaults from the types, and their meanings from the comments
// in the source folder. A key with no comment is an error.
func configReference(source string) (string, error) {
	comments, err := fieldComments(source)
	if err != nil {
		return "", err
	}
	meaning := func(owner reflect.Type, field reflect.StructField) string {
		name := owner.Name() + "." + field.Name
		if comments[name] == "" {
			err = fmt.Errorf("config.%s has no comment; the reference needs one", name)
		}
		return pageName.ReplaceAllString(comments[name], "[$1]($0)")
	}
	var tables []table
	for field, defaults := range reflect.ValueOf(config.Defaults()).Fields() {
		t := table{Name: field.Tag.Get("toml"), Meaning: meaning(reflect.TypeFor[config.Config](), field)}
		t.Header = "[" + t.Name + "]"
		if defaults.Kind() == reflect.Slice {
			t.Header, defaults = "["+t.Header+"]", reflect.Zero(field.Type.Elem())
		}
		for key, value := range defaults.Fields() {
			t.Keys = append(t.Keys, setting{t.Name + "." + key.Tag.Get("toml"), asTOML(value), meaning(defaults.Type(), key)})
		}
		tables = append(tables, t)
	}
	if err != nil {
		return "", err
	}
	var page strings.Builder
	err = template.Must(template.New("").Parse(configPage)).Execute(&page, tables)
	return page.String(), err
}

var pageName = regexp.MustCompile(`([a-z-]+)\.md(#[\w-]+)?`)

// asTOML writes a default as a config file would, or nothing where there is none.
func asTOML(value reflect.Value) string {
	if value.IsZero() && value.Kind() != reflect.Bool {
		return ""
	}
	switch v := value.Interface().(type) {
	case config.Duration:
		written := v.String()
		if v.Duration%time.Minute == 0 {
			written = strings.Replace(strings.TrimSuffix(written, "0s"), "h0m", "h", 1)
		}
		return fmt.Sprintf("%q", written)
	case string:
		return fmt.Sprintf("%q", v)
	default:
		return fmt.Sprint(v)
	}
}

// fieldComments returns the comment on each field of a package's structs, by "Type.Field".
func fieldComments(dir string) (map[string]string, error) {
	comments := map[string]string{}
	files, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		owner := ""
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				owner = spec.Name.Name
			} else if field, ok := node.(*ast.Field); ok && field.Tag != nil && len(field.Names) > 0 {
				comments[owner+"."+field.Names[0].Name] = strings.Join(strings.Fields(field.Doc.Text()+field.Comment.Text()), " ")
			}
		}
	}
	return comments, nil
}
