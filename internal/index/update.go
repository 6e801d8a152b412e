package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"gatekeeper/internal/index/cache"
	"gatekeeper/internal/index/embed"
	"gatekeeper/internal/index/lexical"
	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/index/wire"
	"gatekeeper/internal/text"
)

// update compares the listing with the manifest, and reads the files that the cache cannot vouch for.
func (ix *Index) update(ctx context.Context, listed []tree.File, known []*entry, progress func(Progress)) (err error) {
	first, changed := known == nil, len(listed) != len(known)
	ix.entries = make([]*entry, len(listed))
	var stale []*entry
	for i, f := range listed {
		for len(known) > 0 && known[0].Path < f.Path {
			known = known[1:]
		}
		if len(known) > 0 && known[0].vouchesFor(f) && ix.has(known[0]) {
			ix.entries[i] = known[0]
			continue
		}
		ix.entries[i], changed = newEntry(f), true
		if ix.entries[i].isToBeRead() {
			stale = append(stale, ix.entries[i])
		}
	}
	if changed {
		if first {
			forgetDeletedTrees(filepath.Dir(ix.shared))
		}
		if err := ix.write(ctx, stale, progress); err != nil {
			return err
		}
	}
	ix.files, err = ix.filesOf(ix.entries)
	return err
}

// filesOf returns those of some entries that are indexed, with their records.
func (ix *Index) filesOf(entries []*entry) ([]file, error) {
	files := make([]file, 0, len(entries))
	for _, e := range entries {
		if e.Skip != "" {
			continue
		}
		f := file{entry: e}
		record, hasRecord := ix.records.Get(e.key)
		f.record = record
		hasTable := true
		if ix.tables != nil {
			f.table, hasTable = ix.tables.Get(e.key)
		}
		if !hasRecord || !hasTable {
			return nil, errors.New("the index was deleted or damaged while it was being written; run the command again")
		}
		files = append(files, f)
	}
	return files, nil
}

// has reports whether the cache holds all that is needed of a file.
func (ix *Index) has(e *entry) bool {
	return e.Skip != "" || !slices.ContainsFunc(ix.packs, func(pack *cache.Pack) bool {
		_, ok := pack.Get(e.key)
		return !ok
	})
}

// write reads some entries' files into the packs, and saves the manifest.
func (ix *Index) write(ctx context.Context, stale []*entry, progress func(Progress)) error {
	unlock, err := cache.Lock(ctx, ix.shared)
	if err != nil {
		return err
	}
	defer unlock()
	err = ix.addToPacks(func() error {
		// While this process waited for the lock, another may have compacted the packs.
		for _, e := range ix.entries {
			if e.key != (cache.Key{}) && !ix.has(e) {
				stale = append(stale, e)
			}
		}
		return ix.readAll(ctx, stale, progress)
	})
	if err != nil {
		return err
	}
	ix.sweep()
	if err := ix.saveManifest(); err != nil {
		return err
	}
	for _, pack := range ix.packs {
		if err := ix.compact(pack); err != nil {
			return err
		}
	}
	return nil
}

// addToPacks opens the packs for add to write to. The lock must be held.
func (ix *Index) addToPacks(add func() error) (err error) {
	var begun []*cache.Pack
	for _, pack := range ix.packs {
		if err = pack.Begin(); err != nil {
			break
		}
		begun = append(begun, pack)
	}
	if err == nil {
		err = add()
	}
	for _, pack := range begun {
		commitErr := pack.Commit() // Even after a failure, since this closes its file.
		err = cmp.Or(err, commitErr)
	}
	return err
}

func (ix *Index) readAll(ctx context.Context, stale []*entry, progress func(Progress)) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var mu sync.Mutex
	done := 0
	// A large file that came last would leave the other cores idle.
	slices.SortStableFunc(stale, func(a, b *entry) int { return b.Size - a.Size })
	parallel.With(len(stale), lexical.NewAnalyzer, func(analyzer *lexical.Analyzer, i int) {
		if ctx.Err() != nil {
			return
		}
		parsed, err := ix.read(stale[i], analyzer)
		if err != nil {
			fail(err)
		}
		mu.Lock()
		defer mu.Unlock()
		if parsed {
			ix.parsed++
		}
		done++
		if progress != nil {
			progress(Progress{Done: done, Total: len(stale), Parsed: ix.parsed})
		}
	})
	return context.Cause(ctx)
}

// read fills in an entry, and adds to the packs whatever they lack of its content.
func (ix *Index) read(e *entry, analyzer *lexical.Analyzer) (parsed bool, err error) {
	e.settled = e.Settled(time.Now())
	data, readErr := ix.reader.Read(e.Path)
	if readErr != nil {
		e.Skip, e.key, e.settled = tree.Unreadable, cache.Key{}, false // It may be readable next time.
	} else {
		e.Skip = cmp.Or(e.Skip, tree.SkipContent(e.Path, data))
	}
	if e.Skip != "" && e.Skip != tree.Excluded {
		return false, nil
	}
	e.key, e.role = cache.KeyOf(version(), []byte(syntax.For(e.Path).Endings), data), tree.RoleOf(e.Path, data)
	if ix.has(e) {
		return false, nil
	}
	source := text.Decode(data)
	record, known := ix.records.Get(e.key)
	if !known {
		outline, references, err := ix.parse(e.Path, source)
		if err != nil {
			return false, err
		}
		head, symbols, prose := outline.Encode()
		record = wire.Join(head, symbols, prose, syntax.EncodeReferences(references))
		if err := ix.records.Add(e.key, record); err != nil {
			return false, err
		}
	}
	if ix.tables == nil {
		return !known, nil
	}
	lines := splitLines(source)
	table, ok := ix.tables.Get(e.key)
	if !ok {
		table = analyzer.Table(lines, file{record: record}.names())
		err = ix.tables.Add(e.key, table)
	}
	if err == nil && ix.vectors != nil {
		err = ix.vectors.Add(e.key, ix.embedChunks(table, lines))
	}
	return !known, err
}

// parse takes a file as plain text if reading it goes wrong, since no file should end a run.
func (ix *Index) parse(path, source string) (outline *syntax.Outline, references []syntax.Reference, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			ix.warningsLock.Lock()
			defer ix.warningsLock.Unlock()
			outline, ix.Warnings = &syntax.Outline{}, append(ix.Warnings,
				fmt.Sprintf("%s is indexed without its symbols, which could not be read: %v", path, fault))
		}
	}()
	return syntax.For(path).Parse(source)
}

func (ix *Index) embedChunks(table lexical.Table, lines []string) []byte {
	packed := make([]byte, 0, table.Chunks()*ix.model.PackedSize())
	for i := range table.Chunks() {
		c := table.Chunk(i)
		packed = embed.Pack(packed, ix.Meaning().vector(strings.Join(lines[c.First-1:c.Last], "\n")))
	}
	return packed
}

func splitLines(source string) []string {
	if source == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(source, "\n"), "\n")
}
