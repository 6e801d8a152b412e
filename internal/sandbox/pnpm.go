package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// storeSetting matches the line that names a store, in YAML or JSON. The store's last folder is its version.
var storeSetting = regexp.MustCompile(`(?m)^(\s*"?storeDir"?: ).*/(v\d+)["']?(,?)$`)

// adoptModules tells pnpm that a workspace's node_modules came from the sandbox's store. They are a
// copy of the user's, and pnpm refuses to add to modules from another store.
func (c caches) adoptModules(project string) {
	modules := filepath.Join(project, "node_modules")
	if info, err := os.Lstat(modules); err != nil || !info.IsDir() { // A link may lead to the user's own.
		return
	}
	file := filepath.Join(modules, ".modules.yaml")
	data, _ := os.ReadFile(file)
	parts := storeSetting.FindStringSubmatch(string(data))
	if parts == nil {
		return
	}
	line := parts[1] + strconv.Quote(filepath.Join(c.pnpmStore(), parts[2])) + parts[3]
	if line != parts[0] {
		_ = replaceFile(file, strings.NewReader(strings.Replace(string(data), parts[0], line, 1)))
	}
}
