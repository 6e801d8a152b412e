package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"gatekeeper/internal/record"
)

// Only GraphQL says whether a thread is resolved. It also says whether a reviewer can push, which REST tells
// only to those who can themselves, and so not to the owner of a fork.

const (
	authorFields  = "id body viewerDidAuthor author { login __typename }"
	pageFields    = "pageInfo { hasNextPage endCursor }"
	commentFields = authorFields + " state diffHunk pullRequestReview { authorCanPushToRepository }"
	reviewFields  = authorFields + " state authorCanPushToRepository"
	threadFields  = "id isResolved path line originalLine comments(first: 100) { nodes { " + commentFields + " } " +
		pageFields + " }"
)

type connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// gitHubComment is a review, a comment in one, or a comment in the conversation.
type gitHubComment struct {
	ID, Body, State, DiffHunk string
	ViewerDidAuthor           bool
	Author                    struct {
		Login string
		Kind  string `json:"__typename"`
	}
	AuthorCanPushToRepository bool
	PullRequestReview         struct{ AuthorCanPushToRepository bool }
}

func (c gitHubComment) in(threadID string) record.Comment {
	comment := record.Comment{
		Author: c.Author.Login, Body: c.Body,
		CanWrite: c.AuthorCanPushToRepository || c.PullRequestReview.AuthorCanPushToRepository,
	}
	if c.Author.Kind == "Bot" {
		comment.Author += "[bot]" // A person can have the same name as an app.
	}
	comment.IsAnswer = (c.ViewerDidAuthor || comment.CanWrite) && isAnswer(threadID, c.Body)
	return comment
}

type gitHubThread struct {
	ID, Path           string
	IsResolved         bool
	Line, OriginalLine int
	Comments           connection[gitHubComment]
}

func graphQL[T any](ctx context.Context, a api, query string, variables map[string]any) (T, error) {
	answer, err := call[struct{ Data T }](ctx, a, http.MethodPost, "graphql", map[string]any{"query": query, "variables": variables})
	return answer.Data, err
}

// follow returns the nodes of a connection from a cursor on. Next gets the page after a cursor, or with nil the first.
func follow[T any](cursor any, next func(cursor any) (connection[T], error)) (nodes []T, err error) {
	for range maxPages {
		page, err := next(cursor)
		nodes = append(nodes, page.Nodes...)
		if err != nil || !page.PageInfo.HasNextPage {
			return nodes, err
		}
		cursor = page.PageInfo.EndCursor
	}
	return nil, errTooManyPages
}

// listOf returns all of one of the pull request's connections.
func listOf[T any](ctx context.Context, g *gitHub, name, fields string) ([]T, error) {
	query := fmt.Sprintf(`query($owner: String!, $name: String!, $after: String) { repository(owner: $owner, name: $name) {
		pullRequest(number: %s) { %s(first: 50, after: $after) { nodes { %s } %s } } } }`, g.number, name, fields, pageFields)
	type data struct {
		Repository struct{ PullRequest map[string]connection[T] }
	}
	return follow(nil, func(cursor any) (connection[T], error) {
		found, err := graphQL[data](ctx, g.api, query, map[string]any{"owner": g.owner, "name": g.name, "after": cursor})
		return found.Repository.PullRequest[name], err
	})
}

func (g *gitHub) threads(ctx context.Context) (threads []record.Thread, err error) {
	found, err := listOf[gitHubThread](ctx, g, "reviewThreads", threadFields)
	if err != nil {
		return nil, err
	}
	for _, t := range found {
		comments, err := g.commentsIn(ctx, t)
		if err != nil {
			return nil, err
		}
		thread := record.Thread{ID: t.ID, File: t.Path, Line: cmp.Or(t.Line, t.OriginalLine), Resolved: t.IsResolved}
		for _, c := range comments {
			// The user's own review is listed before they have submitted it.
			if c.State != "PENDING" {
				thread.Hunk = cmp.Or(thread.Hunk, c.DiffHunk)
				thread.Comments = append(thread.Comments, c.in(t.ID))
			}
		}
		threads = append(threads, thread)
	}
	reviews, err := g.reviews(ctx)
	return append(threads, reviews...), err
}

func (g *gitHub) commentsIn(ctx context.Context, t gitHubThread) ([]gitHubComment, error) {
	if !t.Comments.PageInfo.HasNextPage {
		return t.Comments.Nodes, nil
	}
	query := `query($id: ID!, $after: String) { node(id: $id) { ... on PullRequestReviewThread {
		comments(first: 100, after: $after) { nodes { ` + commentFields + ` } ` + pageFields + ` } } } }`
	rest, err := follow(t.Comments.PageInfo.EndCursor, func(cursor any) (connection[gitHubComment], error) {
		found, err := graphQL[struct{ Node gitHubThread }](ctx, g.api, query, map[string]any{"id": t.ID, "after": cursor})
		return found.Node.Comments, err
	})
	return slices.Concat(t.Comments.Nodes, rest), err
}

// reviews returns a thread for each review that has words of its own, unless its author has approved since.
// GitHub has no replies to those, so their answers are in the conversation.
func (g *gitHub) reviews(ctx context.Context) (threads []record.Thread, err error) {
	reviews, err := listOf[gitHubComment](ctx, g, "reviews", reviewFields)
	for i, review := range reviews {
		asks := review.State == "CHANGES_REQUESTED" || review.State == "COMMENTED"
		approved := slices.ContainsFunc(reviews[i+1:], func(later gitHubComment) bool {
			return later.State == "APPROVED" && later.Author == review.Author
		})
		if asks && strings.TrimSpace(review.Body) != "" {
			threads = append(threads, record.Thread{
				ID: review.ID, Resolved: approved, Comments: []record.Comment{review.in(review.ID)},
			})
		}
	}
	if err != nil || len(threads) == 0 {
		return nil, err
	}
	conversation, err := listOf[gitHubComment](ctx, g, "comments", authorFields)
	for i, thread := range threads {
		for _, c := range conversation {
			if comment := c.in(thread.ID); comment.IsAnswer {
				threads[i].Comments = append(threads[i].Comments, comment)
			}
		}
	}
	return threads, err
}

func (g *gitHub) Answer(ctx context.Context, thread record.Thread, markdown string) error {
	if thread.File == "" {
		body := asAnswer(thread.ID, "On the review by @"+thread.Comments[0].Author+": "+markdown)
		_, err := g.request(ctx, http.MethodPost, g.path("issues/"+g.number+"/comments"), map[string]string{"body": body})
		return err
	}
	const reply = `mutation($thread: ID!, $body: String!) {
		addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $thread, body: $body}) { comment { id } } }`
	_, err := graphQL[struct{}](ctx, g.api, reply, map[string]any{
		"thread": thread.ID, "body": asAnswer(thread.ID, markdown),
	})
	return err
}
