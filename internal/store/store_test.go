package store

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"gatekeeper/internal/record"
)

func TestAStaleSaveChangesNothing(t *testing.T) {
	onBoth(t, func(d database) {
		s, ctx := d.open(), d.Context()
		run := &record.Run{ID: "a", Origin: "/repo", State: record.RunRunning}
		const document = "bytes \x00 and 'quotes'"
		d.must(s.Save(ctx, run, Change{Documents: map[string]string{"d": document}, Events: []record.Event{{Text: "first"}}}))
		stale := *run
		d.must(s.Save(ctx, run, Change{Events: []record.Event{{Text: "second"}}}))
		stale.State = record.RunCancelled
		d.stale(s.Save(ctx, &stale, Change{Documents: map[string]string{"d": ""}, Events: []record.Event{{Text: "third"}}}))
		saved, events, documents := got(s.Run(ctx, "a")), got(s.Events(ctx, "a", 0, 10)), got(s.Documents(ctx, "a"))
		if saved.State != record.RunRunning || len(events) != 2 || events[1].Seq != 2 || documents["d"] != document {
			d.Errorf("got %+v, %d events and %q", saved, len(events), documents)
		}
	})
}

func TestARunComesBackAsItWasSaved(t *testing.T) {
	onBoth(t, func(d database) {
		s, ctx := d.open(), d.Context()
		run := &record.Run{
			ID: "a", Origin: "/repo", Plan: "plan.md", State: record.RunPaused, Usage: record.Usage{CostUSD: new(1.5)},
		}
		steps := []*record.Step{{Key: 2, Position: 1, Title: "One \x00"}, {Key: 1, Position: 2, Title: "Two"}}
		attempt := &record.Attempt{
			Seq:     1,
			StepKey: 2,
			Outcome: record.OutcomeGateFailed,
			Gates:   []record.GateResult{{Name: "unit", Status: record.GateFailed, Duration: 2 * time.Second}},
		}
		events := []record.Event{
			{Kind: record.EventWarning, Text: "a secret"}, {Kind: record.EventAgentText}, {Kind: record.EventAgentText},
		}
		d.must(s.Save(ctx, run, Change{
			Steps:        steps,
			Attempts:     []*record.Attempt{attempt},
			Events:       events,
			AttemptEdits: map[string]string{"/config": "text"},
		}))
		request := got(s.AddRequest(ctx, "a", record.Request{Kind: record.RequestNote, Text: "note"}))
		d.must(s.SaveAttemptFiles(ctx, "a", 1, map[string]string{"log": "a secret \x00"}), s.Redact(ctx, "a", []string{"secret"}))
		for name, pair := range map[string][2]any{
			"run":        {got(s.Run(ctx, "a")), run},
			"steps":      {got(s.Steps(ctx, "a")), steps},
			"attempts":   {got(s.Attempts(ctx, "a")), []*record.Attempt{attempt}},
			"requests":   {got(s.Requests(ctx, "a")), []record.Request{request}},
			"warning":    {got(s.EventsOfKind(ctx, "a", record.EventWarning))[0].Text, "a [masked]"},
			"milestones": {len(got(s.Milestones(ctx, "a"))), 1},
			"last":       {got(s.LastEvents(ctx, "a", 0, 1<<40, 1))[0].Seq, 3},
			"pulse":      {got(s.Pulse(ctx, "a")), Pulse{Revision: 1, LastEvent: 3, LastMilestone: 1, State: record.RunPaused}},
			"activity":   {got(s.Activity(ctx)).Repositories, int64(1)},
			"edit":       {got(s.IsAttemptEdit(ctx, "/config", "text")), true},
			"files":      {got(s.AttemptFiles(ctx, "a", 1)), []string{"log"}},
			"file":       {*got(s.AttemptFile(ctx, "a", 1, "log")), "a [masked] \x00"},
			"totals":     {got(s.Totals(ctx)), Totals{[]Total{{"paused", 1, 1.5}}, []Total{{"gate_failed", 1, 0}}, []Total{{"failed", 1, 2}}}},
		} {
			if !reflect.DeepEqual(pair[0], pair[1]) {
				d.Errorf("%s: got %+v, want %+v", name, pair[0], pair[1])
			}
		}
		d.must(s.DropRequests(ctx, "a"), s.ForgetAttemptEdit(ctx, "/config"), s.RemoveAttemptFiles(ctx, "a"))
		if len(got(s.Requests(ctx, "a"))) > 0 || got(s.IsAttemptEdit(ctx, "/config", "text")) ||
			len(got(s.RunsWithFiles(ctx))) > 0 {
			d.Error("something that was removed is still there")
		}
	})
}

func TestFilters(t *testing.T) {
	onBoth(t, func(d database) {
		s, ctx := d.open(), d.Context()
		for i, run := range []*record.Run{
			{ID: "ab", Origin: "/one", Clone: "x", Plan: "a.md", State: record.RunCompleted},
			{ID: "ac", Origin: "/one", Clone: "y", Plan: "b.md", State: record.RunPaused},
			{ID: "b", Origin: "/clone", Remote: &record.Remote{URL: "host:two"}, Plan: "a.md", State: record.RunRunning},
		} {
			run.UpdatedAt = time.Unix(int64(i), 0)
			d.must(s.Save(ctx, run, Change{}))
		}
		for filter, want := range map[Filter]string{
			{}: "b ac ab", {Checkout: "/one"}: "ac ab", {Checkout: "host:two"}: "b", {Clone: "y"}: "ac", {Plan: "a.md"}: "b ab",
			{IDPrefix: "a"}: "ac ab", {IDPrefix: "%"}: "", {IDPrefix: "\xff\x00"}: "",
			{Unfinished: true}: "b ac", {Limit: 1, Offset: 1}: "ac",
		} {
			var ids []string
			for _, run := range got(s.Runs(ctx, filter)) {
				ids = append(ids, run.ID)
			}
			if strings.Join(ids, " ") != want {
				d.Errorf("%+v: got %q, want %q", filter, ids, want)
			}
		}
		d.must(s.AddRepository(ctx, "/three"), s.RemoveRepository(ctx, RepositoryID("host:two")))
		if listed := got(s.Repositories(ctx)); listed[len(listed)-1].Path != "/three" {
			d.Errorf("got %v", listed)
		}
	})
}

func TestMemoriesBelongToARepository(t *testing.T) {
	onBoth(t, func(d database) {
		s, ctx := d.open(), d.Context()
		old, recent := record.Memory{ID: "old", At: time.Unix(1, 0)}, record.Memory{ID: "recent", At: time.Unix(2, 0)}
		run := &record.Run{ID: "a", Origin: "/repo", Clone: "mine"}
		d.must(s.AddMemory(ctx, "mine", old), s.AddMemory(ctx, "theirs", old),
			s.Save(ctx, run, Change{Outcomes: []Outcome{{
				StepOutcome: record.StepOutcome{RunID: "a"}, Learned: []record.Memory{old, recent},
			}}}),
			s.Save(ctx, run, Change{Outcomes: []Outcome{{StepOutcome: record.StepOutcome{RunID: "a", Success: true}}}}))
		if outcomes, memories := got(s.Outcomes(ctx, "mine", 9)), got(s.Memories(ctx, "mine", 9)); len(outcomes) != 1 ||
			!outcomes[0].Success || len(memories) != 2 || memories[0].ID != "recent" {
			d.Errorf("got %v and %v", outcomes, memories)
		}
		if !got(s.ForgetMemory(ctx, "mine", "old")) || got(s.ForgetMemory(ctx, "mine", "old")) ||
			len(got(s.Memories(ctx, "theirs", 9))) != 1 {
			d.Error("a memory is forgotten once, and in one repository")
		}
	})
}

func TestEventsFromManyWritersAreNumberedWithoutGaps(t *testing.T) {
	onBoth(t, func(d database) {
		s, ctx := d.open(), d.Context()
		d.must(s.Save(ctx, &record.Run{ID: "a", Origin: "/repo"}, Change{}))
		var all sync.WaitGroup
		for range 20 {
			all.Go(func() {
				if err := s.AddEvents(ctx, "a", make([]record.Event, 2)); err != nil {
					d.Error(err)
				}
			})
		}
		all.Wait()
		if events := got(s.Events(ctx, "a", 0, 100)); len(events) != 40 || events[39].Seq != 40 {
			d.Errorf("got %d events", len(events))
		}
	})
}

func TestANewStoreCanBeOpenedByManyAtOnce(t *testing.T) {
	onBoth(t, func(d database) {
		var all sync.WaitGroup
		for i := range 8 {
			all.Go(func() {
				s, err := d.tryOpen()
				if err == nil {
					err = s.Save(d.Context(), &record.Run{ID: fmt.Sprint(i), Origin: "/repo"}, Change{})
				}
				if err != nil {
					d.Error(err)
				}
			})
		}
		all.Wait()
		if runs := got(d.open().Runs(d.Context(), Filter{Checkout: "/repo"})); len(runs) != 8 {
			d.Errorf("got %d runs", len(runs))
		}
	})
}

func TestASharedStoreKeepsMachinesAndCredentialsApart(t *testing.T) {
	d := onPostgreSQL(t)
	here, there, ctx := d.open(), d.open(), d.Context()
	there.Machine = "there"
	d.must(here.AddRepository(ctx, "/mine"), here.AddRepository(ctx, "host:ours"))
	if listed := got(there.Repositories(ctx)); len(listed) != 1 || listed[0].Path != "host:ours" {
		d.Errorf("got %v", listed)
	}
	d.must(here.Save(ctx, &record.Run{ID: "a", Origin: "/mine"}, Change{Events: []record.Event{{Text: "KEY=the-agent's-key"}}}))
	if text := got(there.Events(ctx, "a", 0, 1))[0].Text; text != "KEY=[credential]" {
		d.Errorf("got %q", text)
	}
}
