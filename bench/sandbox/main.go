// Command sandbox measures what each backend adds to the start and end of a process.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gatekeeper/bench/internal/rig"
	// With namespaces a program starts itself again, so this one must be as large as gatekeeper.
	_ "gatekeeper/internal/cli"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/sandbox"
)

const (
	rounds = 500
	target = 10 * time.Millisecond
)

type runner func(context.Context, proc.Spec) (proc.Result, error)

func main() {
	r := rig.Temporary()
	options := account(r.Dir)
	fmt.Println("| Backend | Median | P95 | Added to the median |\n|---|--:|--:|--:|")
	missed := false
	for _, name := range []string{"namespaces", "landlock", "seatbelt"} {
		backend, err := sandbox.Choose(name)
		if err != nil {
			continue
		}
		options.Backend = backend
		box, err := sandbox.New(options)
		rig.Check(err)
		// The two take turns, so that a busy moment slows both.
		var bare, confined []time.Duration
		for range rounds {
			bare = append(bare, measure(proc.Run, options.Workspace))
			confined = append(confined, measure(box.Run, options.Workspace))
		}
		slices.Sort(bare)
		slices.Sort(confined)
		added := confined[rounds/2] - bare[rounds/2]
		fmt.Printf("| %s | %s | %s | %s |\n", backend.Name(), ms(confined[rounds/2]), ms(confined[rounds*95/100]), ms(added))
		missed = missed || added > target
	}
	r.Close()
	if missed {
		log.Fatalf("the target is %s", target)
	}
}

// account makes up a well-used home folder, with a checkout and a workspace in it.
func account(dir string) sandbox.Options {
	home := filepath.Join(dir, "home")
	files := map[string]string{}
	for i := range 100 {
		for _, folder := range []string{".", ".config", ".local/share", "src"} {
			files[fmt.Sprintf("%s/entry%d/file", folder, i)] = ""
		}
	}
	for _, name := range []string{
		".ssh/key", ".gnupg/key", ".aws/credentials", ".kube/config", ".config/gh/hosts.yml", ".config/gcloud/key",
		".config/google-chrome/cookies", ".mozilla/cookies", ".netrc", ".docker/config.json", ".bash_history",
		".claude/.credentials.json", ".local/share/keyrings/login", "src/app/.git/objects/pack",
		".local/share/gatekeeper/workspaces/1/app/file", "../tmp/file",
	} {
		files[name] = ""
	}
	rig.Write(home, files)
	data := filepath.Join(home, ".local/share/gatekeeper")
	return sandbox.Options{
		Caches: filepath.Join(data, "caches"), Workspace: filepath.Join(data, "workspaces/1/app"),
		Hidden:   []string{filepath.Join(home, "src/app"), data},
		Readable: []string{filepath.Join(data, "workspaces/1"), filepath.Join(home, "src/app/.git/objects")},
		Environ:  []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + filepath.Join(dir, "tmp")},
	}
}

func measure(run runner, dir string) time.Duration {
	began := time.Now()
	end, err := run(context.Background(), proc.Spec{Argv: []string{"true"}, Dir: dir})
	rig.Check(err)
	if !end.OK() {
		log.Fatalf("true ended with %+v", end)
	}
	return time.Since(began)
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
