package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/BurntSushi/toml"

	"gatekeeper/internal/text"
)

// ProjectFile is the repository's config, relative to the checkout's root.
const ProjectFile = ".gatekeeper/config.toml"

// Source is the text of one config file. A file that does not exist has none.
type Source struct {
	Path, Text string
}

// Files returns the paths of the user's config and a checkout's, in that order.
func Files(home Home, root string) (user, project string) {
	return home.ConfigFile(), filepath.Join(root, ProjectFile)
}

// Read returns a config file's text.
func Read(path string) (Source, error) {
	source, err := text.ReadAtMost(os.DirFS(filepath.Dir(path)), filepath.Base(path), 1)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Source{}, fmt.Errorf("read the config %s: %w", path, err)
	}
	return Source{Path: path, Text: source}, nil
}

// ReadProject returns the text of a checkout's config. A repository cannot use a link to have some
// other file of the user's read, quoted in an error, and kept in the store.
func ReadProject(root string) (Source, error) {
	path := filepath.Join(root, ProjectFile)
	if target, err := filepath.EvalSymlinks(path); err == nil && target != path {
		top, _ := filepath.EvalSymlinks(root)
		if name, err := filepath.Rel(top, target); err != nil || !filepath.IsLocal(name) {
			return Source{}, fmt.Errorf("%s is a link that leads out of the repository; replace it with a file, or put those settings in your own config", ProjectFile)
		}
	}
	return Read(path)
}

// Load reads the settings of a checkout.
func Load(home Home, root string) (Config, error) {
	user, err := Read(home.ConfigFile())
	if err != nil {
		return Config{}, err
	}
	project, err := ReadProject(root)
	if err != nil {
		return Config{}, err
	}
	return Parse(user, project)
}

// Parse lays each source over the ones before it.
func Parse(sources ...Source) (Config, error) {
	c := Defaults()
	for _, source := range sources {
		if err := c.overlay(source.Text); err != nil {
			return Config{}, fmt.Errorf("%s: %w", source.Path, err)
		}
	}
	if err := cmp.Or(c.Agent.checkProgram("agent"), c.Reviewer().checkProgram("review")); err != nil {
		return Config{}, err
	}
	return c, nil
}

func (c *Config) overlay(source string) error {
	// Decoded twice: alone, to learn what this file sets, and then over the earlier files.
	var alone Config
	meta, err := toml.Decode(source, &alone)
	if err != nil {
		return explain(err)
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return unknownKey(unknown[0])
	}
	c.Agent.become(alone.Agent.Kind, alone.Agent.Preset, alone.Agent.Command)
	if meta.IsDefined("gate") {
		c.Gates = nil
	}
	if meta.IsDefined("service") {
		c.Services = nil
	}
	if meta.IsDefined("mcp") {
		c.MCP = nil
	}
	earlier := c.Sandbox
	c.Sandbox = Sandbox{Docker: earlier.Docker}
	if _, err := toml.Decode(source, c); err != nil {
		return explain(err)
	}
	c.Sandbox.keepLists(earlier)
	return c.validate()
}
