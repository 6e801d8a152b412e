package policy

import (
	"fmt"
	"testing"

	"gatekeeper/internal/record"
)

func TestNewsOfAPullRequest(t *testing.T) {
	run := &record.Run{
		Delivery: record.Delivery{Target: "main", Following: &record.Following{Conflicted: "head"}},
		Added: []record.Added{
			{Kind: record.AddedCheck, Source: "flaky@head"},
			{Kind: record.AddedCheck, Source: "test@older"}, {Kind: record.AddedComment, Source: "taken"},
		},
	}
	writer, stranger := record.Comment{Author: "writer", CanWrite: true}, record.Comment{Author: "stranger"}
	answer := record.Comment{Author: "me", IsAnswer: true}
	thread := func(id string, comments ...record.Comment) record.Thread {
		return record.Thread{ID: id, Comments: comments}
	}
	news := ReadNews(run, record.PullRequest{
		Head: "head", Conflicts: true,
		Checks: []record.ForgeCheck{
			{Name: "build", State: record.CheckPassed},
			{Name: "slow", State: record.CheckPending}, {Name: "flaky", State: record.CheckFailed},
			{Name: "test (1)", State: record.CheckFailed},
			{Name: "lint", State: record.CheckFailed}, {Name: "test: [2]", State: record.CheckFailed},
		},
		Threads: []record.Thread{
			thread("asked", writer), thread("taken", writer), thread("unsent"),
			thread("strange", stranger), thread("seconded", stranger, writer),
			thread("allowed", record.Comment{Author: "Friend"}),
			thread("answered", writer, answer, stranger), thread("again", writer, answer, writer),
			{ID: "resolved", Resolved: true, Comments: []record.Comment{writer}},
		},
	}, []string{"@friend"})

	var got []any
	for _, group := range news.Failed {
		got = append(got, group[0].Job(), len(group))
	}
	for _, thread := range append(news.Threads, news.Reopened...) {
		got = append(got, thread.ID, len(thread.Comments))
	}
	got = append(got, news.Pending, news.Strangers, len(news.Stuck), news.Conflicts)
	if want := "[test 2 lint 1 asked 1 seconded 1 allowed 1 again 3 [slow] [stranger] 2 false]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestTheCostOfFollowingIsCappedFromWhenItWasAskedFor(t *testing.T) {
	costing := func(usd float64, kind record.AddedKind) *record.Step {
		return &record.Step{Added: kind, Usage: record.Usage{CostUSD: &usd}}
	}
	s := State{Steps: []*record.Step{costing(50, ""), costing(3, record.AddedCheck), costing(2, record.AddedComment)}}
	s.Run.Delivery = record.Delivery{PullRequest: true, Following: &record.Following{}}
	limits := Limits{FollowCost: 5}
	if cause := CapsOf(s, limits, s.Steps[2]).Reached(); cause != record.CauseFollowCost {
		t.Errorf("$5 of $5 reaches the cap %q", cause)
	}
	s, err := Apply(s, Requested{Request: record.Request{Kind: record.RequestFollow}}, s.Run.UpdatedAt)
	if left, _ := CapsOf(s, limits, s.Steps[2]).Tightest(); err != nil || left != 5 {
		t.Errorf("following again leaves $%v: %v", left, err)
	}
}
