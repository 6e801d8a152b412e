package web

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatekeeper/internal/control"
	"gatekeeper/internal/queue"
	"gatekeeper/internal/record"
)

// health answers what monitoring asks.
type health struct{ Registry *control.Registry }

const (
	healthPath  = "/healthz"
	metricsPath = "/metrics"
)

func (h health) route(mux *http.ServeMux) {
	mux.HandleFunc("GET "+healthPath, h.showHealth)
	mux.HandleFunc("GET "+metricsPath, h.showMetrics)
}

// showHealth needs no token, and so does not say what is wrong.
func (h health) showHealth(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	if h.Registry.Monitor().Ping(ctx) != nil {
		http.Error(w, "the store does not answer", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

// showMetrics writes Prometheus's text format. Every figure is the whole store's, and so is the same
// from any process.
func (h health) showMetrics(w http.ResponseWriter, r *http.Request) {
	totals, err := h.Registry.Monitor().Totals(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fleet, err := queue.ReadFleet(r.Context(), h.Registry)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	runs, costs := split(totals.Runs, record.RunRunning, record.RunWaiting, record.RunPaused, record.RunCompleted,
		record.RunFailed, record.RunCancelled)
	attempts, _ := split(totals.Attempts, record.OutcomePassed, record.OutcomeGateFailed)
	gates, seconds := split(totals.Gates, record.GatePassed, record.GateFailed)
	cost, depth, slots, workers := 0.0, 0.0, 0.0, samples{"up": 0, "down": 0}
	for _, usd := range costs {
		cost += usd
	}
	for _, job := range fleet.Jobs {
		if job.IsDue() && fleet.Awaits(job) != "" {
			depth++
		}
	}
	for _, worker := range fleet.Workers {
		if !worker.Up {
			workers["down"]++
			continue
		}
		workers["up"]++
		slots += float64(worker.Slots)
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.WriteString(w, strings.Join([]string{ // The scraper has gone.
		runs.family("runs", "gauge", "state", "Runs that have started, by the state that they were last saved in."),
		attempts.family("attempts_total", "counter", "outcome", "Attempts that have ended."),
		gates.family("gate_results_total", "counter", "status", "Results of gates and guards."),
		seconds.family("gate_seconds_total", "counter", "status", "Time spent on those results."),
		samples{"": cost}.family("cost_usd_total", "counter", "", "What agents have reported spending."),
		samples{"": depth}.family("queue_depth", "gauge", "", "Runs that are due and that no worker is working on."),
		workers.family("workers", "gauge", "state", "Workers and servers."),
		samples{"": slots}.family("worker_slots", "gauge", "", "Slots of the workers that are up."),
	}, ""))
}

// samples are a metric's values, by its one label's.
type samples map[string]float64

// split starts the usual labels at zero, so that their first rise can be seen.
func split[T ~string](totals []control.Total, usual ...T) (counts, sums samples) {
	counts, sums = samples{}, samples{}
	for _, label := range usual {
		counts[string(label)], sums[string(label)] = 0, 0
	}
	for _, total := range totals {
		counts[total.Label], sums[total.Label] = total.Count, total.Sum
	}
	return counts, sums
}

func (s samples) family(name, kind, label, help string) string {
	name = "gatekeeper_" + name
	lines := []string{"# HELP " + name + " " + help, "# TYPE " + name + " " + kind}
	for _, key := range slices.Sorted(maps.Keys(s)) {
		series := name
		if label != "" {
			series += fmt.Sprintf("{%s=%q}", label, key)
		}
		lines = append(lines, series+" "+strconv.FormatFloat(s[key], 'f', -1, 64))
	}
	return strings.Join(lines, "\n") + "\n"
}
