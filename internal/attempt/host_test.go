package attempt

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
)

// ledger is a host that keeps all that it is given.
type ledger struct {
	Host
	events []record.Event
	usage  record.Usage
	err    error
}

func (l *ledger) Publish(events []record.Event) error {
	l.events = append(l.events, events...)
	return l.err
}

func (l *ledger) Charge(usage record.Usage, _ []string) error {
	l.usage = l.usage.Plus(usage)
	return l.err
}

func TestALongTranscriptKeepsItsStartAndItsEnd(t *testing.T) {
	const lines = 10_000
	for width, wantFirst := range map[int]int{10: maxAgentEvents, 1024: maxAgentBytes / 1024} {
		host := &ledger{}
		transcript := startTranscript(Caller{Host: host}, "agent.log", nil)
		for i := range lines {
			number := strconv.Itoa(i)
			transcript.add(record.EventAgentText, number+strings.Repeat(" ", width-len(number)))
		}
		if err := transcript.close(); err != nil {
			t.Fatal(err)
		}
		if len(host.events) != wantFirst+1+lastAgentEvents {
			t.Fatalf("of lines of %d bytes, %d were kept", width, len(host.events))
		}
		for at, want := range map[int]string{
			wantFirst - 1: strconv.Itoa(wantFirst - 1), wantFirst: "only kept in agent.log",
			wantFirst + 1: strconv.Itoa(lines - lastAgentEvents), len(host.events) - 1: strconv.Itoa(lines - 1),
		} {
			if got := host.events[at].Text; !strings.Contains(got, want) {
				t.Errorf("event %d is %.80q, want %q", at, got, want)
			}
		}
	}
}

func TestRunningTotalsAreChargedOnce(t *testing.T) {
	host := &ledger{}
	tab := &tab{host: host, traits: agent.Traits{ReportsCost: true}}
	tab.used(record.Usage{InputTokens: 100})
	tab.used(record.Usage{InputTokens: 250, CostUSD: new(0.25)})
	err := tab.close(&agent.Result{Usage: record.Usage{InputTokens: 300, CostUSD: new(0.75)}})
	if u := host.usage; err != nil || u.InputTokens != 300 || u.Cost() != 0.75 || u.Uncosted {
		t.Errorf("got %+v at $%v, %v", u, u.Cost(), err)
	}
}

func TestTokensWithNoPriceMakeTheCostIncomplete(t *testing.T) {
	for tokens, want := range map[int64]bool{0: false, 5: true} {
		host := &ledger{}
		tab := &tab{host: host, traits: agent.Traits{ReportsCost: true}}
		err := tab.close(&agent.Result{Usage: record.Usage{InputTokens: tokens}})
		if err != nil || host.usage.Uncosted != want {
			t.Errorf("%d tokens: got %+v, %v", tokens, host.usage, err)
		}
	}
}

func TestAnEarlierChargeThatFailedIsReportedAtTheEnd(t *testing.T) {
	lost := errors.New("the store has gone")
	host := &ledger{err: lost}
	tab := &tab{host: host}
	tab.used(record.Usage{InputTokens: 1})
	host.err = nil
	if err := tab.close(&agent.Result{}); !errors.Is(err, lost) {
		t.Errorf("got %v", err)
	}
}
