package forges

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

const gitHubURL = "http://" + GitHubHost + "/" + Project + "/pull/7"

func (s *Server) routeGitHub(mux *http.ServeMux) {
	const api = "api." + GitHubHost
	const repository = api + "/repos/" + Project
	mux.HandleFunc("POST "+api+"/graphql", s.graphQL)
	mux.HandleFunc("GET "+repository+"/pulls/7", func(w http.ResponseWriter, _ *http.Request) {
		state := "open"
		if s.state.Ended != "" {
			state = "closed"
		}
		reply(w, http.StatusOK, object{
			"state": state, "merged": s.state.Ended == "merged",
			"mergeable": !s.state.Conflicts, "body": s.state.Body, "head": object{"sha": s.head()},
		})
	})
	mux.HandleFunc("PATCH "+repository+"/pulls/7", func(w http.ResponseWriter, r *http.Request) {
		s.state.Body = read[struct{ Body string }](r).Body
		s.wrote("body")
		reply(w, http.StatusOK, object{})
	})
	mux.HandleFunc("GET "+repository+"/commits/{sha}/check-runs", s.checkRuns)
	mux.HandleFunc("GET "+repository+"/commits/{sha}/status", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"state": "pending", "statuses": []object{}})
	})
	mux.HandleFunc("GET "+repository+"/actions/jobs/{job}/logs", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://logs."+GitHubHost+"/"+r.PathValue("job"), http.StatusFound)
	})
	mux.HandleFunc("GET logs."+GitHubHost+"/{job}", func(w http.ResponseWriter, r *http.Request) {
		for line := range strings.Lines(s.checks()[number(r, "job")].Log + "\n##[error]Process completed with exit code 1.\nCleaning up\n") {
			_, _ = fmt.Fprint(w, "2026-01-01T00:00:00.0000000Z "+line)
		}
	})
	mux.HandleFunc("POST "+repository+"/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		body := read[struct{ Body string }](r).Body
		for i := range s.state.Threads {
			if strings.Contains(body, fmt.Sprintf(" PRR_%d ", i)) {
				s.answer(i, body)
			}
		}
		reply(w, http.StatusCreated, object{})
	})
}

func (s *Server) checkRuns(w http.ResponseWriter, r *http.Request) {
	var runs []object
	for i, check := range s.checks() {
		run := object{
			"id": i, "name": check.Name, "status": "in_progress", "conclusion": nil, "app": object{"slug": "github-actions"},
		}
		if conclusion, ended := map[string]string{"passed": "success", "failed": "failure", "cancelled": "cancelled"}[check.State]; ended {
			run["status"], run["conclusion"] = "completed", conclusion
		}
		runs = append(runs, run)
	}
	reply(w, http.StatusOK, object{"total_count": len(runs), "check_runs": pageOf(w, r, runs)})
}

type query struct {
	Query     string
	Variables struct {
		After, ID, Thread, Body string
		Input                   struct{ HeadRefName, BaseRefName, Title, Body string }
	}
}

func indexIn(id string) int {
	n, _ := strconv.Atoi(id[strings.LastIndex(id, "_")+1:])
	return n
}

func connection(items []object, after string) object {
	from := indexIn(after)
	page, more := window(items, from)
	return object{
		"nodes": page, "pageInfo": object{"hasNextPage": more, "endCursor": fmt.Sprint("cursor_", from+pageSize)},
	}
}

func (s *Server) graphQL(w http.ResponseWriter, r *http.Request) {
	q := read[query](r)
	has := func(word string) bool { return strings.Contains(q.Query, word) }
	list := func(name string, items []object) object {
		return object{"repository": object{"pullRequest": object{name: connection(items, q.Variables.After)}}}
	}
	var data object
	switch threads, reviews, conversation := s.gitHubThreads(); {
	case has("createPullRequest"):
		s.openOnGitHub(q)
		data = object{"createPullRequest": object{"pullRequest": object{"id": "PR_7", "url": gitHubURL}}}
	case has("addPullRequestReviewThreadReply"):
		s.answer(indexIn(q.Variables.Thread), q.Variables.Body)
		data = object{"addPullRequestReviewThreadReply": object{"comment": object{"id": "PRRC"}}}
	case has("node(id"):
		data = object{"node": object{"comments": connection(gitHubComments(s.state.Threads[indexIn(q.Variables.ID)]),
			q.Variables.After)}}
	case has("reviewThreads("):
		data = list("reviewThreads", threads)
	case has("reviews("):
		data = list("reviews", reviews)
	case has("comments("):
		data = list("comments", conversation)
	case has("pullRequests("):
		data = object{"repository": object{"pullRequests": object{"nodes": s.openPulls()}}}
	default:
		data = object{"repository": object{
			"id": "R_1", "name": "app", "owner": object{"login": "team"},
			"defaultBranchRef": object{"name": "main"}, "viewerPermission": "READ",
		}}
	}
	reply(w, http.StatusOK, object{"data": data})
}

func (s *Server) openOnGitHub(q query) {
	input := q.Variables.Input
	s.state.From, s.state.Head = Project, input.HeadRefName
	if branch, forked := strings.CutPrefix(input.HeadRefName, Viewer+":"); forked {
		s.state.From, s.state.Head = Fork, branch
	}
	s.state.Base, s.state.Title, s.state.Body = input.BaseRefName, input.Title, input.Body
	s.wrote("open")
}

func (s *Server) openPulls() []object {
	if s.state.Head == "" {
		return []object{}
	}
	owner, _, _ := strings.Cut(s.state.From, "/")
	return []object{{
		"id": "PR_7", "number": 7, "url": gitHubURL, "state": "OPEN",
		"baseRefName": s.state.Base, "headRefName": s.state.Head,
		"isCrossRepository": s.state.From == Fork, "headRepositoryOwner": object{"login": owner},
	}}
}

func gitHubComments(t Thread) (comments []object) {
	for _, c := range t.Comments {
		canPush := c.Author == Maintainer
		comments = append(comments, object{
			"body":              c.Body,
			"author":            object{"login": c.Author, "__typename": "User"},
			"viewerDidAuthor":   c.Author == Viewer,
			"state":             "SUBMITTED",
			"diffHunk":          "@@ -0,0 +1 @@\n+the line",
			"pullRequestReview": object{"authorCanPushToRepository": canPush},
		})
	}
	return comments
}

func (s *Server) gitHubThreads() (threads, reviews, conversation []object) {
	for i, t := range s.state.Threads {
		comments := gitHubComments(t)
		if t.File != "" {
			threads = append(threads, object{
				"id": fmt.Sprint("PRRT_", i), "isResolved": t.Resolved,
				"path": t.File, "line": 1, "comments": connection(comments, ""),
			})
			continue
		}
		review := comments[0]
		review["id"], review["state"], review["authorCanPushToRepository"] = fmt.Sprint("PRR_",
			i), "CHANGES_REQUESTED", t.Comments[0].Author == Maintainer
		reviews, conversation = append(reviews, review), append(conversation, comments[1:]...)
	}
	return threads, reviews, conversation
}
