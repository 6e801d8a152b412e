package untracked

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestNewWorkspaceGetsIgnoredFiles(t *testing.T) {
	f := newFixture(t, files{
		".gitignore": ".env\nnode_modules/\ngen/\ntarget/\n__pycache__/\n.worktrees/\n.data/\ncmake/\nthird/\n",
		"Cargo.toml": "", ".husky/pre-commit": "npm test",
		".husky/_/.gitignore": "*", ".husky/_/h": "hook",
		"node_modules/a/index.js": "a", "node_modules/a/.next/page.js": "shipped", "node_modules/.cache/x": "cache",
		"gen/api.go": "package gen", "target/debug/app": "stale", "src/__pycache__/m.pyc": "stale",
		".worktrees/other/.git": "gitdir: x", ".worktrees/other/f": "f", ".data/store": "db",
		"cmake/CMakeCache.txt": "x", "third/lib/.git/HEAD": "x",
	})
	f.write(f.checkout, files{".env": fmt.Sprintf("DB=sqlite:///%[1]s/db\nOTHER=%[1]s2\nDATA=%[1]s/.data", f.checkout)})
	f.user(`chmod 755 .husky/_/h; chmod 600 .env; touch -t 202001020304 gen/api.go; mkfifo gen/pipe
		echo outside >../note; ln -s "$PWD/Cargo.toml" gen/absolute; ln -s ../Cargo.toml gen/relative
		ln -s ../../note gen/outward; ln -s ../../app/Cargo.toml gen/around; ln -s nowhere gen/dangling`)
	f.newRun()

	f.has(files{
		".env":       fmt.Sprintf("DB=sqlite:///%s/db\nOTHER=%[2]s2\nDATA=%[2]s/.data", f.workspace, f.checkout),
		".husky/_/h": "hook", "node_modules/a/index.js": "a", "node_modules/a/.next/page.js": "shipped",
		"gen/outward": "outside\n", "gen/pipe": "", "node_modules/.cache": "", "target": "", "src/__pycache__": "",
		".worktrees/other": "", ".data": "", "cmake": "", "third/lib": "",
	})
	for _, name := range []string{".env", ".husky/_/h", "gen/api.go"} {
		ours, theirs := stampOf(f.workspace+"/"+name), stampOf(f.checkout+"/"+name)
		if ours.Mode != theirs.Mode || ours.Modified != theirs.Modified || ours.Inode == theirs.Inode {
			t.Errorf("%s is %+v, and its original %+v", name, ours, theirs)
		}
	}
	for _, link := range []string{"absolute", "relative", "around"} {
		if got := resolved(f.workspace + "/gen/" + link); got != f.workspace+"/Cargo.toml" {
			t.Errorf("the %s link leads to %s", link, got)
		}
	}
	if want := []string{".env", ".husky/_/", ".worktrees/", "gen/", "node_modules/", "third/"}; !slices.Equal(f.result.Copied, want) {
		t.Errorf("copied %q, want %q", f.result.Copied, want)
	}
	f.hasNote("cmake", "worktree.setup")
	f.hasNote("third/lib", "worktree.copy")
	if len(f.result.Notes) != 2 {
		t.Errorf("notes: %q", f.result.Notes)
	}
}

func TestLargeDataIsCopiedOnlyOnRequest(t *testing.T) {
	defer func(limit amount) { treeLimit = limit }(treeLimit)
	treeLimit.bytes = 10
	large := strings.Repeat("x", 11)
	f := newFixture(t, files{
		".gitignore": "data/\nnode_modules/\n", "data/big": large, "data/small": "s", "node_modules/a/big": large,
	})
	f.newRun()
	f.has(files{"data": "", "node_modules/a/big": large})
	f.hasNote("data", "worktree.copy")

	f.extra = []string{"data/small"}
	f.newRun()
	f.has(files{"data/small": "s", "data/big": ""})
	f.extra = []string{"data"}
	f.newRun()
	f.has(files{"data/small": "s", "data/big": large})
	if len(f.result.Notes) > 0 {
		t.Errorf("notes: %q", f.result.Notes)
	}
}

func TestExtraNeverReplacesTrackedFiles(t *testing.T) {
	f := newFixture(t, files{".gitignore": "out/\n", "conf/app.ini": "committed", "out/a": "a", "out/.next/b": "b"})
	f.checkOut()
	f.write(f.checkout, files{"conf/app.ini": "edited", "conf/local.ini": "local"})
	f.extra = []string{"conf", "out/.next", "*.none", "../app", ".git/*"}
	for range 2 {
		f.copy(false)
		f.has(files{"conf/app.ini": "committed", "conf/local.ini": "local", "out/a": "a", "out/.next/b": "b"})
	}
	if want := []string{"conf/local.ini", "out/", "out/.next/"}; !slices.Equal(f.result.Copied, want) {
		t.Errorf("copied %q, want %q", f.result.Copied, want)
	}
	if want := []string{"*.none", "../app"}; !slices.Equal(f.result.Unmatched, want) {
		t.Errorf("unmatched %q, want %q", f.result.Unmatched, want)
	}
}

func usedWorkspace(t *testing.T) *fixture {
	f := newFixture(t, files{
		".gitignore": ".env*\nnode_modules/\n*.log\ntarget/\n__pycache__/\n", "Cargo.toml": "",
		".env": "1", ".env.old": "old", "node_modules/a/damaged": "good", "node_modules/a/deleted": "d",
		"node_modules/a/same": "s", "node_modules/b/updated": "1", "node_modules/c/removed": "r",
	})
	f.newRun()
	f.agent(`touch -r node_modules/a/damaged ../time; printf evil >node_modules/a/damaged
		touch -r ../time node_modules/a/damaged; rm node_modules/a/deleted`)
	f.write(f.workspace, files{
		"debug.log": "log", "node_modules/a/added": "new", "target/app": "built", "node_modules/.cache/c": "c",
	})
	f.write(f.checkout, files{".env": "2", ".env.local": "local", "node_modules/b/updated": "2"})
	f.user("rm -r .env.old node_modules/c")
	return f
}

var afterAnyRefresh = files{
	".env": "2", ".env.local": "local", ".env.old": "", "node_modules/a/deleted": "d", "node_modules/b/updated": "2",
	"node_modules/c": "", "target/app": "built", "node_modules/.cache/c": "c",
}

func TestNextRunStartsFromTheCheckout(t *testing.T) {
	f := usedWorkspace(t)
	same := stampOf(f.workspace + "/node_modules/a/same")
	f.newRun()
	f.has(afterAnyRefresh)
	f.has(files{"node_modules/a/damaged": "good", "node_modules/a/added": "", "debug.log": ""})
	if stampOf(f.workspace+"/node_modules/a/same") != same {
		t.Error("an unchanged file was copied again")
	}
}

func TestResumedRunKeepsItsChanges(t *testing.T) {
	f := usedWorkspace(t)
	for range 2 {
		f.copy(true)
		f.has(afterAnyRefresh)
		f.has(files{"node_modules/a/damaged": "evil", "node_modules/a/added": "new", "debug.log": "log"})
	}
	f.newRun()
	f.has(files{"node_modules/a/damaged": "good", "node_modules/a/added": "", "debug.log": ""})
}

func TestCopyThatBecameTrackedStays(t *testing.T) {
	f := newFixture(t, files{".gitignore": "gen/\n", "gen/a": "a"})
	f.newRun()
	f.user("rm .gitignore")
	f.newRun()
	f.has(files{"gen/a": "a"})
}

func TestLinksInTheWorkspaceAreNotFollowed(t *testing.T) {
	for _, keep := range []bool{false, true} {
		f := newFixture(t, files{
			".gitignore": ".env\nnode_modules\ngen\n", "web/main.js": "", ".env": "1", "web/.env": "1",
			"node_modules/a/f": "1", "gen/f": "1",
		})
		victim := f.root + "/victim"
		f.write(victim, files{".env": "mine", "f": "mine", "other": "mine", "main.js": "mine"})
		f.newRun()
		f.agent(`v=` + victim + `; rm -r .env node_modules/a gen web
			ln -s $v/.env .env; ln -s $v node_modules/a; ln -s $v gen; ln -s $v web`)
		f.write(f.checkout, files{".env": "2", "web/.env": "2", "node_modules/a/f": "2", "gen/f": "2"})
		unchanged, before := f.freeze(victim), stampOf(victim+"/main.js")
		f.copy(keep)
		unchanged()
		f.has(files{".env": "2", "node_modules/a/f": "2", "gen/f": "2"})
		if stampOf(victim+"/main.js") != before {
			t.Error("a file was touched through a link")
		}
	}
}

// endsAfter is a context that ends once it has been asked some number of times.
type endsAfter struct {
	context.Context
	asks chan struct{}
}

func (c endsAfter) Err() error {
	select {
	case c.asks <- struct{}{}:
		return nil
	default:
		return context.Canceled
	}
}

func TestInterruptedCopyIsFinished(t *testing.T) {
	want := files{".gitignore": "node_modules/\n"}
	for i := range 20 {
		want[fmt.Sprintf("node_modules/a/%d", i)] = "whole"
	}
	for _, keep := range []bool{false, true} {
		f := newFixture(t, want)
		f.checkOut()
		if keep {
			f.copy(false)
			f.agent("rm node_modules/a/*")
		}
		if _, err := Copy(endsAfter{t.Context(), make(chan struct{}, 12)}, f.request(keep)); err == nil {
			t.Fatal("the copy was not interrupted")
		}
		begun := namesIn(f.workspace + "/node_modules/a")
		f.must(os.Truncate(f.workspace+"/node_modules/a/"+begun[0], 2))
		f.copy(true)
		f.has(want)
	}
}

func TestUnreadableFilesAreNoted(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads everything")
	}
	f := newFixture(t, files{".gitignore": "db/\n", "db/key": "k", "db/open": "o", "db/locked/f": "f"})
	f.user("chmod 0 db/key db/locked")
	defer f.user("chmod 700 db/locked")
	f.newRun()
	f.has(files{"db/open": "o", "db/key": ""})
	f.hasNote("db/key")
	f.hasNote("db/locked")
}

func TestUsersBuildIsOlderThanTheSources(t *testing.T) {
	needs(t, "make")
	f := newFixture(t, files{".gitignore": "out\n", "Makefile": "out: in\n\tcp in out\n", "in": "committed"})
	f.newRun()
	f.user("make")
	f.agent("make")
	f.user("echo experiment >in; cp in out; git checkout -q in")
	f.newRun()
	f.agent("make")
	f.has(files{"out": "committed"})
}

func TestLinkedPackagesAreCopied(t *testing.T) {
	f := newFixture(t, files{".gitignore": "node_modules\n"})
	f.write(f.root+"/shared", files{"a/f": "users"})
	f.user("ln -s " + f.root + "/shared node_modules")
	f.newRun()
	unchanged := f.freeze(f.root + "/shared")
	f.has(files{"node_modules/a/f": "users"})
	f.agent("echo agents >node_modules/a/f")
	unchanged()
}

func TestVariablesNameTheWorkspace(t *testing.T) {
	f := newFixture(t, files{"a": ""})
	f.must(os.Symlink(filepath.Dir(f.checkout), f.root+"/alias"))
	f.setenv("NODE_PATH=/usr/lib:"+f.checkout+"/lib", "CFLAGS=-I"+f.checkout+"/include", "LINKED="+f.root+"/alias/app/src",
		"SIBLING="+f.checkout+"-old", "DEEPER=/mnt"+f.checkout, "OWN="+f.checkout+"/.data/x", "PWD="+f.checkout,
		"GIT_WORK_TREE_NOTE="+f.checkout)
	f.newRun()
	want := []string{
		"CFLAGS=-I" + f.workspace + "/include", "LINKED=" + f.workspace + "/src",
		"NODE_PATH=/usr/lib:" + f.workspace + "/lib",
	}
	if !slices.Equal(f.result.Env, want) {
		t.Errorf("got %q, want %q", f.result.Env, want)
	}
}

func TestNeighboursAreLinked(t *testing.T) {
	f := newFixture(t, files{
		"go.mod": "replace a => ../a\nreplace far => ../../far\n", "crate/Cargo.toml": `b = { path = "../../b/core" }`,
		"package.json": `{"dependencies": {"c": "file:../c"}}`, "requirements.txt": "-e ../d\n-e ../app/sub\n",
	})
	f.write(f.root, files{
		"user/a/f": "a", "user/b/core/f": "b", "user/c/f": "c", "user/d/f": "d", "user/e/f": "e", "far/f": "f",
	})
	f.newRun()
	f.has(files{"../a/f": "a", "../b/core/f": "b", "../c/f": "c", "../d/f": "d", "../e": ""})
	f.hasNote("../../far")
	f.user("rm go.mod")
	f.newRun()
	f.has(files{"../a": "", "../c/f": "c"})
}

func TestWantedInstalls(t *testing.T) {
	for _, c := range []struct {
		declared string
		install  install
		want     bool
	}{
		{"Typing_Extensions>=4", install{name: "typing-extensions", version: "4.2", isLatest: true}, true},
		{"requests-mock", install{name: "requests", version: "2.0", isLatest: true}, false},
		{"six==1.15.0", install{name: "six", version: "1.16.0", usersVersion: "1.15.0", isLatest: true}, false},
		{"six==1.16.0", install{name: "six", version: "1.16.0", usersVersion: "1.15.0"}, true},
		{"six>=1.16", install{name: "six", version: "1.16.0", usersVersion: "1.15.0", isLatest: true}, true},
		{"six>=1.16", install{name: "six", version: "1.16.0", usersVersion: "1.17.0"}, false},
		{"  '@a/b@1.2.30':", install{name: "@a/b", version: "1.2.3"}, false},
		{"\"node_modules/@a/b\": {\n      \"version\": \"1.2.3\"", install{name: "@a/b", version: "1.2.3"}, true},
	} {
		if got := declarations(normalName(c.declared)).want(c.install); got != c.want {
			t.Errorf("%q wants %+v: got %v", c.declared, c.install, got)
		}
	}
}

func TestVendoredPackagesOutliveTheRunThatAddedThem(t *testing.T) {
	f := newFixture(t, files{".gitignore": "vendor/\n", "composer.lock": "a", "vendor/a/f": "a"})
	f.user("touch -t 202001010000 composer.lock vendor vendor/a vendor/a/f")
	f.newRun()
	f.write(f.workspace, files{"vendor/junk/f": "junk"})
	f.newRun()
	f.has(files{"vendor/junk": ""})
	f.write(f.workspace, files{"vendor/b/f": "b", "composer.lock": "a b"})
	f.land()
	f.newRun()
	f.has(files{"vendor/a/f": "a", "vendor/b/f": "b"})
}
