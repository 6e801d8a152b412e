// Package index understands a codebase: its symbols, what depends on what, and which parts bear on
// a text. Open brings the cache up to date and returns a view of the tree as it is then; refresh it, or
// open it again, to see later edits. Paths are from the tree's root, and lines count from 1.
package index

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/index/cache"
	"gatekeeper/internal/index/embed"
	"gatekeeper/internal/index/graph"
	"gatekeeper/internal/index/lexical"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/index/wire"
	"gatekeeper/internal/text"
)

// Options says what to open.
type Options struct {
	Home config.Home
	// Dir is any folder of the tree.
	Dir string
	// Repo, if its root is Dir, saves looking for the checkout.
	Repo *git.Repo
	// SharedWith is the git folder of the repository that Dir is a copy of, if any. The two share what is parsed.
	SharedWith string
	// Settings, when nil, are read from the config files.
	Settings *config.Index
	// NoSearch saves the work that only ranking by a text needs: terms, vectors and history.
	NoSearch bool
	// Progress, if set, is called for each file that has to be read. Calls do not overlap.
	Progress func(Progress)
}

// Progress counts the files that have to be read.
type Progress struct {
	Done, Total int
	// Parsed are those of the done that were new to the cache. The others cost far less.
	Parsed int
}

// Index is a tree at one moment. Any number of goroutines may use it.
type Index struct {
	// Root is the tree's top folder.
	Root string
	// Warnings says what the index is doing without.
	Warnings     []string
	warningsLock sync.Mutex

	settings config.Index
	tree     tree.Tree
	reader   tree.Reader
	// shared is the cache's folder for all of a repository's checkouts, and own the one for this.
	shared, own string

	// entries has every file that was listed, and files those that are indexed, both in order of path.
	entries []*entry
	files   []file
	parsed  int

	// The packs have one record each for a content. Those that are not needed are nil.
	records, tables, vectors *cache.Pack
	packs                    []*cache.Pack
	model                    *embed.Model
	history                  history

	state func() cache.Key
	graph func() *graph.Graph
	links func() [][]link

	inheritance func() []graph.Inheritance
	// analysePaths gives each file its pathTerms.
	analysePaths func()
}

// file is one that is indexed.
type file struct {
	*entry
	record []byte
	// table is nil under NoSearch.
	table lexical.Table
	terms *pathTerms
}

// The parts of a file's record.
const (
	headPart = iota
	symbolsPart
	prosePart
	referencesPart
)

func (o Options) tree(ctx context.Context) (tree.Tree, error) {
	if o.Repo != nil && o.Repo.Root == o.Dir {
		return tree.Tree{Root: o.Dir, Repo: o.Repo}, nil
	}
	return tree.Find(ctx, o.Dir)
}

// Open indexes what has changed. If ctx ends first, the work so far is kept for the next call.
func Open(ctx context.Context, o Options) (*Index, error) {
	t, err := o.tree(ctx)
	if err != nil {
		return nil, err
	}
	ix := &Index{Root: t.Root, tree: t}
	if o.Settings == nil {
		c, err := config.Load(o.Home, t.Root)
		if err != nil {
			return nil, err
		}
		o.Settings = &c.Index
	}
	ix.settings = *o.Settings
	repository := t.Root
	if t.Repo != nil {
		repository = cmp.Or(o.SharedWith, t.Repo.CommonDir)
	}
	ix.shared = Folder(o.Home, repository)
	ix.own = filepath.Join(ix.shared, folderName(t.Root))
	if ix.reader, err = t.Reader(); err != nil {
		return nil, err
	}
	if err := ix.load(ctx, t, o); err != nil {
		ix.Close()
		return nil, err
	}
	ix.resetDerived()
	return ix, nil
}

// resetDerived has all that is worked out from the files worked out again, when it is next needed.
func (ix *Index) resetDerived() {
	ix.state, ix.graph, ix.links = sync.OnceValue(ix.digest), sync.OnceValue(ix.newGraph), sync.OnceValue(ix.loadLinks)
	ix.inheritance, ix.analysePaths = sync.OnceValue(ix.findInheritance), sync.OnceFunc(ix.fillPathTerms)
}

// Folder returns where the index of a repository is kept, given its git folder.
func Folder(home config.Home, repository string) string {
	return filepath.Join(home.IndexDir(), folderName(repository))
}

func folderName(path string) string {
	key := cache.KeyOf([]byte(path))
	return hex.EncodeToString(key[:8])
}

func (ix *Index) load(ctx context.Context, t tree.Tree, o Options) error {
	var background sync.WaitGroup
	var cacheErr error
	var known []*entry
	background.Go(func() {
		known = loadManifest(ix.own)
		cacheErr = ix.openPacks(o)
	})
	if t.Repo != nil && !o.NoSearch {
		background.Go(func() { ix.history = loadHistory(ctx, t.Repo, ix.shared) })
	}
	listed, err := t.List(ctx, ix.settings)
	background.Wait()
	if err != nil {
		return err
	}
	if cacheErr == nil {
		cacheErr = ix.update(ctx, withoutFolder(listed, t.Root, o.Home.DataDir), known, o.Progress)
	}
	if _, onDisk := errors.AsType[*fs.PathError](cacheErr); onDisk {
		return fmt.Errorf("keep the index: %w; it is only a cache, so you can delete %s, or set GATEKEEPER_HOME to a folder with room", cacheErr, o.Home.IndexDir())
	}
	return cacheErr
}

// withoutFolder keeps gatekeeper's own files out of a tree that holds them.
func withoutFolder(files []tree.File, root, dir string) []tree.File {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	below, inside := strings.CutPrefix(dir, root+"/")
	if !inside {
		return files
	}
	return slices.DeleteFunc(files, func(f tree.File) bool { return strings.HasPrefix(f.Path, below+"/") })
}

func (ix *Index) openPacks(o Options) (err error) {
	open := func(name string) (*cache.Pack, error) {
		pack, err := cache.OpenPack(filepath.Join(ix.shared, name))
		ix.packs = append(ix.packs, pack)
		return pack, err
	}
	if ix.records, err = open(recordsFile); err != nil || o.NoSearch {
		return err
	}
	if ix.tables, err = open(tablesFile); err != nil || !ix.settings.Semantic {
		return err
	}
	if ix.model, err = embed.Open(o.Home.ModelFile()); err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			ix.Warnings = append(ix.Warnings, err.Error()+"; search is lexical until you run `gatekeeper index --semantic` again")
		}
		return nil
	}
	ix.vectors, err = open(vectorsPrefix + ix.model.ID)
	return err
}

// Close frees the index. What it has returned stays valid.
func (ix *Index) Close() {
	for _, pack := range ix.packs {
		pack.Close()
	}
	if ix.model != nil {
		ix.model.Close()
	}
	_ = ix.reader.Close()
}

// Model names the embedding model in use. Without one, search is lexical.
func (ix *Index) Model() string {
	if ix.model == nil {
		return ""
	}
	return ix.model.Name
}

// WantsModel reports whether a model would be used, if one were installed.
func (ix *Index) WantsModel() bool { return ix.settings.Semantic && ix.model == nil }

// Digest changes when anything that is indexed does, and is the same for the same tree anywhere.
func (ix *Index) Digest() string {
	state := ix.state()
	return hex.EncodeToString(state[:])
}

func (ix *Index) digest() cache.Key {
	var w wire.Writer
	for _, e := range ix.entries {
		if e.key != (cache.Key{}) {
			w.String(e.Path, string(e.Skip), string(e.key[:]))
		}
	}
	return cache.KeyOf(w)
}

func (ix *Index) newGraph() *graph.Graph {
	part := func(file, part int) []byte { return wire.Part(ix.files[file].record, part) }
	source := graph.Source{
		RootName:   filepath.Base(ix.Root),
		Head:       func(i int) *syntax.Outline { return syntax.DecodeOutline(part(i, headPart), nil, nil) },
		Outline:    func(i int) *syntax.Outline { return syntax.DecodeOutline(part(i, headPart), part(i, symbolsPart), nil) },
		References: func(i int) []syntax.Reference { return syntax.DecodeReferences(part(i, referencesPart)) },
		Read: func(path string) string {
			data, _ := ix.reader.Read(path)
			return text.Decode(data)
		},
	}
	source.Paths = make([]string, len(ix.files))
	for i, f := range ix.files {
		source.Paths[i] = f.Path
	}
	for _, e := range ix.entries {
		if e.key != (cache.Key{}) && graph.IsManifest(e.Path) {
			source.Manifests = append(source.Manifests, e.Path)
		}
	}
	return graph.New(source)
}

func (f file) outline() *syntax.Outline {
	return syntax.DecodeOutline(wire.Part(f.record, headPart), wire.Part(f.record, symbolsPart), wire.Part(f.record, prosePart))
}

// names returns the symbols without their signatures and doc comments.
func (f file) names() []syntax.Symbol {
	return syntax.DecodeOutline(wire.Part(f.record, headPart), wire.Part(f.record, symbolsPart), nil).Symbols
}

func (f file) symbols() int {
	count, _ := binary.Uvarint(wire.Part(f.record, symbolsPart))
	return int(count)
}

// mayMention is a quick test of whether a part of the record has a name.
func (f file) mayMention(part int, name string) bool {
	var encoded wire.Writer
	encoded.String(name)
	return bytes.Contains(wire.Part(f.record, part), encoded)
}

func (f file) language() syntax.Language { return syntax.For(f.Path).Language }

// outlines decodes each file's outline once, for one goroutine.
type outlines struct {
	ix      *Index
	decoded map[int]*syntax.Outline
}

func (ix *Index) outlines() outlines { return outlines{ix, map[int]*syntax.Outline{}} }

func (o outlines) of(file int) []syntax.Symbol {
	if o.decoded[file] == nil {
		o.decoded[file] = o.ix.files[file].outline()
	}
	return o.decoded[file].Symbols
}

func (o outlines) symbol(id graph.ID) *syntax.Symbol { return &o.of(id.File)[id.Symbol] }
