package manifest

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

func (m *Manifest) readGo(text string) error {
	m.Locks, m.Audit = []string{"go.sum"}, "govulncheck ./..."
	file, err := modfile.Parse(m.Path, []byte(text), nil)
	if err != nil {
		// A newer Go may have directives that only the lax reader passes over.
		if file, err = modfile.ParseLax(m.Path, []byte(text), nil); err != nil {
			return err
		}
	}
	for _, r := range file.Require {
		d := Dependency{Name: r.Mod.Path, Version: r.Mod.Version, Kind: Runtime, Line: r.Syntax.Start.Line}
		switch replaced := slices.IndexFunc(file.Replace, func(with *modfile.Replace) bool {
			return with.Old.Path == d.Name && cmp.Or(with.Old.Version, d.Version) == d.Version
		}); {
		case replaced >= 0:
			d.Risk = "replaced by " + file.Replace[replaced].New.String()
		case r.Indirect:
		case module.IsPseudoVersion(d.Version):
			d.Risk = "an untagged commit"
		case strings.HasSuffix(d.Version, "+incompatible"):
			d.Risk = "a major version with no go.mod, so an upgrade may break"
		default:
			d.Risk = riskOf(d.Version)
		}
		if r.Indirect {
			d.Kind = Indirect
			if slices.ContainsFunc(file.Tool, func(t *modfile.Tool) bool { return Within(t.Path, d.Name) }) {
				d.Kind = Dev
			}
		}
		m.add(d)
	}
	return nil
}

func (m *Manifest) readNode(text string) error {
	m.Locks = []string{"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"}
	m.Audit = "npm audit"
	var file table
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		return err
	}
	key := func(from int, name string) int { return m.find(from, `"`+name+`":`, `"`+name+`" :`) }
	for field, kind := range map[string]Kind{"dependencies": Runtime, "devDependencies": Dev, "peerDependencies": Peer, "optionalDependencies": Optional} {
		for name, value := range file.table(field) {
			version := fmt.Sprint(value)
			d := Dependency{Name: name, Version: version, Kind: kind, Line: key(key(1, field), name)}
			switch local := strings.Contains(version, ":") || strings.HasPrefix(version, "."); {
			case kind == Peer: // A wide range is what a peer should have.
			case strings.Contains(version, "/") && !local:
				d.Risk = riskOf("github:" + version)
			default:
				d.Risk = riskOf(version)
			}
			m.add(d)
		}
	}
	for _, script := range []string{"preinstall", "install", "postinstall"} {
		if file.table("scripts")[script] != nil {
			m.Security = append(m.Security, Note{
				"The " + script + " script runs on every machine that installs this package", key(key(1, "scripts"), script),
			})
		}
	}
	commands := file.table("bin")
	if only := file.text("bin"); only != "" {
		commands = table{file.text("name"): only}
	}
	for _, name := range commands.keys() {
		m.Entries = append(m.Entries, Note{
			fmt.Sprintf("the command %s runs %s", name, commands.text(name)), key(key(1, "bin"), name),
		})
	}
	if main := file.text("main"); main != "" {
		m.Entries = append(m.Entries, Note{"the main module is " + main, key(1, "main")})
	}
	if paths := slices.DeleteFunc(file.table("exports").keys(), func(key string) bool { return !strings.HasPrefix(key, ".") }); len(paths) > 1 {
		m.Entries = append(m.Entries, Note{fmt.Sprintf("the package exports %d paths", len(paths)), key(1, "exports")})
	} else if file["exports"] != nil {
		m.Entries = append(m.Entries, Note{"the package's exports", key(1, "exports")})
	}
	if start := file.table("scripts").text("start"); start != "" {
		m.Entries = append(m.Entries, Note{"the start script", key(key(1, "scripts"), "start")})
	}
	return nil
}

// table is decoded JSON or TOML, in which any value may be of the wrong type.
type table map[string]any

func (t table) table(keys ...string) table {
	for _, key := range keys {
		t, _ = t[key].(map[string]any)
	}
	return t
}

func (t table) text(key string) string {
	s, _ := t[key].(string)
	return s
}

func (t table) keys() []string { return slices.Sorted(maps.Keys(t)) }

func (m *Manifest) readMaven(text string) error {
	m.Audit = "mvn org.owasp:dependency-check-maven:check"
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	properties := map[string]string{}
	var open []string
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		line, _ := decoder.InputPos()
		switch t := token.(type) {
		case xml.StartElement:
			if t.Name.Local != "dependency" || slices.Contains(open, "plugin") {
				open = append(open, t.Name.Local)
			} else if err := m.readMavenDependency(decoder, t, line, slices.Contains(open, "dependencyManagement")); err != nil {
				return err
			}
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			switch at, value := strings.Join(open, "."), strings.TrimSpace(string(t)); {
			case strings.HasPrefix(at, "project.properties."):
				properties["${"+open[len(open)-1]+"}"] = value
			case strings.HasSuffix(strings.ToLower(at), "repository.url") && strings.HasPrefix(value, "http://"):
				m.Security = append(m.Security, Note{"A repository is reached without encryption", line})
			}
		}
	}
	for i := range m.Dependencies {
		d := &m.Dependencies[i]
		switch d.Version = cmp.Or(properties[d.Version], d.Version, "(managed)"); {
		case d.Version == "LATEST" || d.Version == "RELEASE":
			d.Risk = anyVersion
		case strings.HasSuffix(d.Version, ",)"):
			d.Risk = noCeiling
		case unstable().MatchString(d.Version):
			d.Risk = preRelease
		}
	}
	return nil
}

func (m *Manifest) readMavenDependency(decoder *xml.Decoder, start xml.StartElement, line int, managed bool) error {
	var d struct {
		Group    string `xml:"groupId"`
		Artifact string `xml:"artifactId"`
		Version  string `xml:"version"`
		Scope    string `xml:"scope"`
		Optional string `xml:"optional"`
	}
	if err := decoder.DecodeElement(&d, &start); err != nil {
		return err
	}
	kind := Runtime
	switch {
	case managed:
		kind = Shared
	case d.Scope == "test":
		kind = Dev
	case d.Scope == "provided":
		kind = Peer
	case d.Optional == "true":
		kind = Optional
	}
	m.add(Dependency{
		Name:    strings.TrimSpace(d.Group) + ":" + strings.TrimSpace(d.Artifact),
		Version: strings.TrimSpace(d.Version),
		Kind:    kind,
		Line:    line,
	})
	return nil
}
