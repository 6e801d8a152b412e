// Package tokens counts text as OpenAI's o200k_base tokenizer does. Other vendors' tokenizers give
// other counts, so a budget for their models needs a margin.
package tokens

import (
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"
)

var tokenizer = sync.OnceValue(codec.NewO200kBase)

// Prepare loads the vocabulary in the background, for a caller that has other work to do first.
func Prepare() { go tokenizer() }

// Count returns the number of tokens in s.
func Count(s string) int {
	n, err := tokenizer().Count(s)
	if err != nil {
		return len(s) // No token is shorter than a byte.
	}
	return n
}
