package view

import (
	"context"
	"errors"
)

// AskUntil repeats a question until check accepts the answer, and returns that.
func AskUntil(ctx context.Context, o Output, question string, check func(answer string) error) (string, error) {
	for {
		answer, ok := ask(ctx, o, question)
		if !ok {
			return "", errors.New("no answer was given, so nothing was changed")
		}
		err := check(answer)
		if err == nil {
			return answer, nil
		}
		o.Warning(err.Error())
	}
}
