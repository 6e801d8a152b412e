// Command vocabulary writes o200k_base.bin: each token's length and then its bytes, in order of rank.
package main

import (
	"log"
	"math"
	"os"

	"github.com/tiktoken-go/tokenizer/codec"
)

func main() {
	source := codec.NewO200kBase()
	var packed []byte
	for rank := uint(0); ; rank++ {
		token, err := source.Decode([]uint{rank})
		if err != nil {
			break // The ranks have no gaps.
		}
		if len(token) > math.MaxUint8 {
			log.Fatalf("token %d is too long for one byte to give its length", rank)
		}
		packed = append(append(packed, byte(len(token))), token...)
	}
	if err := os.WriteFile("../internal/index/tokens/o200k_base.bin", packed, 0o644); err != nil {
		log.Fatal(err)
	}
}
