package plan

import "slices"

// These helpers take lists of blocks that are in the order of the file.

func byLine(a, b *block) int { return a.line - b.line }

func filter(blocks []*block, keep func(*block) bool) []*block {
	return slices.DeleteFunc(slices.Clone(blocks), func(b *block) bool { return !keep(b) })
}

func count(blocks []*block, test func(*block) bool) int { return len(filter(blocks, test)) }

func most(blocks []*block, test func(*block) bool) bool { return 2*count(blocks, test) > len(blocks) }

// holderOf returns the block that a line is in, among some that do not overlap.
func holderOf(line int, blocks []*block) *block {
	i, exact := slices.BinarySearchFunc(blocks, line, func(b *block, line int) int { return b.line - line })
	if !exact {
		i--
	}
	if i < 0 || line >= blocks[i].end {
		return nil
	}
	return blocks[i]
}

// within returns the blocks that lie inside any of the outer ones.
func within(blocks, outer []*block) []*block {
	return filter(blocks, func(b *block) bool { return holderOf(b.line, outer) != nil })
}

// holders returns those of the outer blocks that have any of the others inside.
func holders(blocks, outer []*block) (found []*block) {
	for _, b := range within(blocks, outer) {
		found = append(found, holderOf(b.line, outer))
	}
	return slices.Compact(found)
}

func linesIn(blocks []*block) (lines int) {
	for _, b := range blocks {
		lines += b.end - b.line
	}
	return lines
}
