package claude

import (
	"encoding/json"
	"io"
	"sync"
	"time"
)

// firstOutput is how long input stays open for a program that has said nothing. A wrapper that
// reads its input to the end before it starts the CLI would otherwise wait for ever.
const firstOutput = 10 * time.Second

const costRequest = `{"type":"control_request","request_id":"cost","request":{"subtype":"get_session_cost"}}` + "\n"

// input is the CLI's standard input: the prompt, and then requests for the cost so far. Left to
// itself the CLI gives its cost only with its result, which a killed process never prints.
type input struct {
	pending  []byte
	requests chan struct{}
	closed   chan struct{}
	// close ends the input once the prompt has been read, which lets the CLI exit after its result.
	close   func()
	silence *time.Timer
}

func newInput(prompt string) *input {
	message := map[string]any{"type": "user", "message": map[string]string{"role": "user", "content": prompt}}
	line, _ := json.Marshal(message) // Strings always encode.
	in := &input{pending: append(line, '\n'), requests: make(chan struct{}, 1), closed: make(chan struct{})}
	in.close = sync.OnceFunc(func() { close(in.closed) })
	in.silence = time.AfterFunc(firstOutput, in.close)
	return in
}

// heard says that the program has begun to answer.
func (in *input) heard() { in.silence.Stop() }

// askCost never blocks: a request that is still waiting will do.
func (in *input) askCost() {
	select {
	case in.requests <- struct{}{}:
	default:
	}
}

func (in *input) Read(p []byte) (int, error) {
	if len(in.pending) == 0 {
		select {
		case <-in.requests:
			in.pending = []byte(costRequest)
		case <-in.closed:
			return 0, io.EOF
		}
	}
	n := copy(p, in.pending)
	in.pending = in.pending[n:]
	return n, nil
}
