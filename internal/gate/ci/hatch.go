package ci

import (
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// hatchScript follows `hatch run ENVIRONMENT:SCRIPT` into pyproject.toml.
func (p *project) hatchScript(c call, s scope) *wrapper {
	name, script, qualified := strings.Cut(c.operand(1), ":")
	if !qualified {
		name, script = "default", name
	}
	var file struct {
		Tool struct {
			Hatch struct {
				Envs map[string]struct {
					Dependencies, Features []string
					Scripts                map[string]any
				}
			}
		}
	}
	_, _ = toml.Decode(p.read(path.Join(s.dir, "pyproject.toml")), &file) // Hatch reports a broken one.
	own, base := file.Tool.Hatch.Envs[name], file.Tool.Hatch.Envs["default"]
	if c.operand(0) != "run" || own.Scripts[script] == nil {
		return nil
	}
	e := environment{
		requirements: slices.Concat(base.Dependencies, own.Dependencies), extras: slices.Concat(base.Features, own.Features),
	}
	for _, line := range tomlLines(own.Scripts[script]) {
		e.commands = append(e.commands, posargs().ReplaceAllString(strings.ReplaceAll(line, "{args", "{posargs"), "$1"))
	}
	return p.inEnvironments("hatch "+c.operand(1), []environment{e}, s)
}
