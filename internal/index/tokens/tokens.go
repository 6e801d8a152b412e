// Package tokens counts text as OpenAI's o200k_base tokenizer does. Other vendors' tokenizers give
// other counts, so a budget for their models needs a margin.
package tokens

import (
	_ "embed"
	"hash/maphash"
	"math"
	"slices"
	"sync"
)

//go:generate go -C ../../../tools run ./vocabulary

// packed is the vocabulary that OpenAI publishes with tiktoken, under the MIT licence.
//
//go:embed o200k_base.bin
var packed string

// vocabulary is a hash table over packed, a fifth the size of a map. A slot holds the offset of a
// token's bytes, which orders tokens as their ranks do, or else zero.
type vocabulary struct {
	seed  maphash.Seed
	slots [1 << 19]int32
}

var loaded = sync.OnceValue(func() *vocabulary {
	v := &vocabulary{seed: maphash.MakeSeed()}
	for at := int32(1); int(at) < len(packed); at += int32(packed[at-1]) + 1 {
		slot := v.first(tokenAt(at))
		for v.slots[slot] != 0 {
			slot = (slot + 1) % len(v.slots)
		}
		v.slots[slot] = at
	}
	return v
})

func tokenAt(at int32) string { return packed[at : at+int32(packed[at-1])] }

func (v *vocabulary) first(token string) int {
	return int(maphash.String(v.seed, token) % uint64(len(v.slots)))
}

const unranked = math.MaxInt32

func (v *vocabulary) rank(token string) int32 {
	for slot := v.first(token); v.slots[slot] != 0; slot = (slot + 1) % len(v.slots) {
		if tokenAt(v.slots[slot]) == token {
			return v.slots[slot]
		}
	}
	return unranked
}

// Prepare loads the vocabulary in the background, for a caller that has other work to do first.
func Prepare() { go loaded() }

// longestPiece bounds merging, which takes quadratic time. A longer run of letters, signs or spaces
// is counted in parts, and may be out by a token or so for each.
const longestPiece = 512

// Count returns the number of tokens in s.
func Count(s string) (count int) {
	v := loaded()
	for s != "" {
		n := pieceLength(s)
		for at := 0; at < n; at += longestPiece {
			count += v.merge(s[at:min(n, at+longestPiece)])
		}
		s = s[n:]
	}
	return count
}

// merge starts from single bytes, joins the neighbours that make the lowest-ranked token until none
// make any, and returns how many parts are left.
func (v *vocabulary) merge(piece string) int {
	if v.rank(piece) != unranked {
		return 1
	}
	// Part i runs from starts[i] to starts[i+1], and joined[i] is its rank when joined to the next.
	starts, joined := make([]int, 0, 32), make([]int32, 0, 32)
	for i := range len(piece) + 1 {
		starts = append(starts, i)
	}
	for i := range len(piece) - 1 {
		joined = append(joined, v.rank(piece[i:i+2]))
	}
	for len(joined) > 0 {
		lowest := slices.Min(joined)
		if lowest == unranked {
			break
		}
		at := slices.Index(joined, lowest)
		starts, joined = slices.Delete(starts, at+1, at+2), slices.Delete(joined, at, at+1)
		for i := max(at-1, 0); i <= at && i < len(joined); i++ {
			joined[i] = v.rank(piece[starts[i]:starts[i+2]])
		}
	}
	return len(starts) - 1
}
