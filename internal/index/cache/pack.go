// Package cache keeps records on disk for any number of processes. Nothing in it is precious: what
// is missing, torn or damaged reads as absent, and the caller makes it again.
//
// It is not SQLite, whose FTS5 would need merging, hides the counts that the ranking uses, and cannot share rows
// between worktrees without mixing their statistics. The cost is that a query's time grows with the number of files.
package cache

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Key names a record by what it was made from.
type Key [16]byte

// A record is its checksum, its payload's length, its key and its payload.
const (
	lengthAt   = 4
	keyAt      = 8
	headerSize = keyAt + len(Key{})
)

// Pack is a file of records that only grows, or is replaced whole. That is what lets readers map it
// into memory and take no lock. A writer must hold the folder's Lock.
type Pack struct {
	path    string
	records map[Key][]byte
	// file is the one that was last read, and valid the length of its sound part.
	file     fs.FileInfo
	valid    int
	mappings [][]byte

	mu     sync.Mutex
	out    *os.File
	buffer *bufio.Writer
	added  map[Key]bool
}

// OpenPack reads the pack at path, which need not exist.
func OpenPack(path string) (*Pack, error) {
	p := &Pack{path: path}
	return p, p.Refresh()
}

// Refresh takes in what has been written since the pack was opened.
func (p *Pack) Refresh() error {
	f, err := os.Open(p.path)
	if errors.Is(err, fs.ErrNotExist) {
		p.records, p.file, p.valid = map[Key][]byte{}, nil, 0
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	size := int(info.Size())
	if p.file == nil || !os.SameFile(p.file, info) || size < p.valid {
		p.records, p.valid = map[Key][]byte{}, 0
	}
	p.file = info
	if size == p.valid {
		return nil
	}
	// Only the new end is mapped, since a run refreshes one pack at every step.
	start := p.valid - p.valid%os.Getpagesize()
	data, err := mapPart(f, start, size)
	if err != nil {
		return err
	}
	p.mappings = append(p.mappings, data)
	p.takeIn(data[p.valid-start:])
	return nil
}

// takeIn adds the records at the start of some bytes, up to the first that is not sound.
func (p *Pack) takeIn(data []byte) {
	for len(data) >= headerSize {
		end := headerSize + int(binary.LittleEndian.Uint32(data[lengthAt:]))
		if end > len(data) || checksum(data[lengthAt:end]) != binary.LittleEndian.Uint32(data) {
			return
		}
		p.records[Key(data[keyAt:headerSize])] = data[headerSize:end:end]
		p.valid += end
		data = data[end:]
	}
}

// Get returns a record, which may be read until Close.
func (p *Pack) Get(key Key) (payload []byte, ok bool) {
	payload, ok = p.records[key]
	return payload, ok
}

// Size is the number of bytes in the pack's records.
func (p *Pack) Size() int { return p.valid }

// Begin prepares for Add. The lock must be held until Commit.
func (p *Pack) Begin() error {
	err := p.Refresh()
	if err == nil && p.file != nil && p.file.Size() > int64(p.valid) {
		// Cutting the bad end off would crash a process that has it mapped.
		err = p.Keep(func(Key) bool { return true })
	}
	if err != nil {
		return err
	}
	if p.out, err = os.OpenFile(p.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	p.buffer, p.added = bufio.NewWriterSize(p.out, 256<<10), map[Key]bool{}
	return nil
}

// Add appends a record, which Get finds after Commit. Several goroutines may call it.
func (p *Pack) Add(key Key, payload []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, old := p.records[key]; old || p.added[key] {
		return nil
	}
	p.added[key] = true
	return writeRecord(p.buffer, key, payload)
}

// Commit ends what Begin began.
func (p *Pack) Commit() error { return errors.Join(p.buffer.Flush(), p.out.Close(), p.Refresh()) }

// Keep replaces the pack with one that has only the wanted records. The lock must be held.
func (p *Pack) Keep(wanted func(Key) bool) error {
	err := Replace(p.path, func(w io.Writer) error {
		for key, payload := range p.records {
			if !wanted(key) {
				continue
			}
			if err := writeRecord(w, key, payload); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.Refresh()
}

// Close frees the memory of every record that Get has returned.
func (p *Pack) Close() {
	for _, data := range p.mappings {
		Unmap(data)
	}
	p.records, p.mappings = nil, nil
}

func writeRecord(w io.Writer, key Key, payload []byte) error {
	record := make([]byte, lengthAt, headerSize+len(payload))
	record = binary.LittleEndian.AppendUint32(record, uint32(len(payload)))
	record = append(append(record, key[:]...), payload...)
	binary.LittleEndian.PutUint32(record, checksum(record[lengthAt:]))
	_, err := w.Write(record)
	return err
}

// Map maps a file into memory, until Unmap.
func Map(path string) ([]byte, fs.FileInfo, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil || info.Size() == 0 {
		return nil, info, err
	}
	data, err := mapPart(f, 0, int(info.Size()))
	return data, info, err
}

func mapPart(f *os.File, start, end int) ([]byte, error) {
	data, err := unix.Mmap(int(f.Fd()), int64(start), end-start, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, &fs.PathError{Op: "map", Path: f.Name(), Err: err}
	}
	return data, nil
}

// Unmap reverses Map.
func Unmap(data []byte) {
	if data != nil {
		_ = unix.Munmap(data)
	}
}
