package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gatekeeper/internal/record"
)

func TestAPIFromPlanToDiff(t *testing.T) {
	s := newServer(t, map[string]string{
		".gatekeeper/plans/auth.md": "# Auth\n\nWhy.\n\n## Step 1: Model\nAdd it.\n", "docs/plans/empty.md": "",
	})
	s.says(http.StatusOK, "GET /api/repositories", nil,
		`^\{"repositories":\[\{"id":"\w+","name":"repo","path":"`+regexp.QuoteMeta(s.dir))
	plans := "GET /api/plans?repositoryId=" + s.repository
	s.says(http.StatusOK, plans, nil, `^\{"plans":\[\{"path":".gatekeeper/plans/auth.md".*"title":"Auth","description":"Why."`,
		`"stepNumber":1,"line":5,"title":"Model","content":"Add it."`, `empty.md.*"error":"`)
	s.says(http.StatusOK, plans+"&limit=1&offset=1", nil, `^\{"plans":\[\{"path":"docs/plans/empty.md"[^}]*\}\],"nextOffset":2\}`)
	s.says(http.StatusOK, "GET /api/plans/preview?planFilePath=plan.md&repositoryId="+s.repository, nil,
		`"gates":\[\{"name":"unit"`, `"agent":"command`, `"branch":"main"`)

	s.hold("1.1")
	text, _ := s.expect(http.StatusOK, "POST /api/plans/execute", s.order(filepath.Join(s.dir, "plan.md")))
	s.matches(text, `^\{"execution":\{"id":"\w{8}"`, `"repositoryId":"`+s.repository+`","status":"(pending|running)","currentStep":1,"totalSteps":3`)
	s.held("1.1")
	id := s.summary().ID
	s.expect(http.StatusOK, "POST /api/runs/"+id+"/note", object{"step": "2", "text": "Mind the gap."})
	s.says(http.StatusConflict, "POST /api/runs/"+id+"/approve", nil, "waits for approval")
	s.release("1.1")
	s.await(id, record.RunCompleted)
	s.hasSubjects("Start", "One", "Two", "Three")

	run := "GET /api/runs/" + id
	s.says(http.StatusOK, run+"/summary", nil, `"needs_you":\[\]`, `"commits":3`)
	s.says(http.StatusOK, run+"/timeline", nil, `"seq":3,"step":3,"title":"Three","number":1,"outcome":"passed"`)
	s.says(http.StatusOK, run+"/attempts/2", nil, `"gates":\[.*"name":"unit"`, `"files":\[.*"agent.log".*"brief.md"`)
	s.says(http.StatusOK, run+"/attempts/2/files/brief.md", nil, "Your step: Two", "Mind the gap")
	s.says(http.StatusOK, run+"/attempts/2/diff", nil, `^\{"files":\[\{"patch":"diff --git a/step2.txt[^}]*\}\]\}`)
	s.says(http.StatusOK, run+"/events?after=1&limit=2", nil, `^\{"events":\[\{"seq":2,.*\{"seq":3,[^{]*\],"nextAfter":3\}`)
	s.await(s.execute(".gatekeeper/plans/auth.md"), record.RunCompleted)
	s.says(http.StatusOK, "GET /api/runs?limit=1", nil, `"title":"Auth".*"nextOffset":1\}`)
	s.says(http.StatusOK, "GET /api/runs?limit=1&offset=1&repositoryId="+s.repository, nil, `"id":"`+id+`".*"totalSteps":3\}\]\}`)

	// A run can still be read when its repository is gone.
	s.sh("mv .git ../moved")
	s.says(http.StatusOK, "GET /runs/"+id, nil, "no longer a git repository", "Plan complete")
	s.says(http.StatusOK, "GET /", nil, "no longer a git repository", "Remove from the list")
	s.expect(http.StatusOK, "DELETE /api/repositories/"+s.repository, nil)
	s.says(http.StatusOK, "GET /api/repositories", nil, `^\{"repositories":\[\]\}`)
}

func TestAPIExplainsBadRequests(t *testing.T) {
	s := newServer(t, map[string]string{"empty.md": ""})
	create := func(name, content string) object {
		return object{"repositoryId": s.repository, "fileName": name, "content": content}
	}
	s.says(http.StatusOK, "POST /api/plans", create("", "# Add search\r\n## One\r\n"),
		`"path":".gatekeeper/plans/add-search.md"`)
	for _, c := range []struct {
		status int
		route  string
		body   any
		says   string
	}{
		{422, "GET /api/plans", nil, "repositoryId"},
		{404, "GET /api/plans?repositoryId=nope", nil, "no repository with the id"},
		{422, "GET /api/runs?limit=0", nil, "limit"},
		{404, "GET /api/runs/nope", nil, "no run"},
		{404, "GET /api/runs/nope/stream", nil, "no run"},
		{404, "POST /api/runs/nope/pause", nil, "no run"},
		{400, "POST /api/runs/nope/done", nil, "needs a step"},
		{404, "GET /api/nothing", nil, "openapi.json"},
		{422, "POST /api/plans/execute", object{}, "planFilePath"},
		{400, "POST /api/plans/execute", strings.NewReader("{"), "JSON"},
		{404, "POST /api/plans/execute", s.order("missing.md"), "check the path"},
		{400, "POST /api/plans/execute", s.order("empty.md"), "empty.md"},
		{409, "POST /api/plans", create("add-search", "## Other\n"), "already exists"},
		{400, "POST /api/plans", create("x", "No steps."), "no steps"},
		{400, "POST /api/repositories", object{"path": "relative"}, "not a whole path"},
		{400, "POST /api/repositories", object{"path": s.work + "/home"}, "git init"},
		{404, "GET /runs/nope", nil, "<h1>Not found"},
		{404, "GET /nothing", nil, "<h1>Not found"},
	} {
		s.says(c.status, c.route, c.body, c.says)
	}
	s.matches(s.sh("cat .gatekeeper/plans/*"), `\A# Add search\n## One\n\z`)
}

func TestAPINeedsTheTokenOnEveryRoute(t *testing.T) {
	s := newServer(t, nil)
	routes := []string{
		"GET /", "GET /runs", "GET /live/runs", "GET /static/app.js",
		"GET /api/openapi.json", "GET /nothing", "POST /runs/x/cancel", "POST /repositories",
	}
	for path, methods := range answer[struct{ Paths map[string]object }](s, "GET /api/openapi.json", nil).Paths {
		for method := range methods {
			routes = append(routes, strings.ToUpper(method)+" "+strings.NewReplacer("{", "", "}", "").Replace(path))
		}
	}
	if !slices.Contains(routes, "POST /api/plans/execute") {
		t.Fatalf("the OpenAPI document lists only %q", routes)
	}
	for _, route := range routes {
		for _, authorization := range []string{"", "Bearer ", "Bearer wrong", "Basic " + s.Token} {
			s.expect(http.StatusUnauthorized, route, nil, "Authorization", authorization)
		}
	}
	s.expect(http.StatusOK, "GET /healthz", nil, "Authorization", "")
	s.expect(http.StatusUnauthorized, "GET /api/runs?token="+s.Token, nil, "Authorization", "")
	s.expect(http.StatusUnauthorized, "GET /?token=wrong", nil, "Authorization", "")

	_, header := s.expect(http.StatusSeeOther, "GET /runs?page=2&token="+s.Token, nil, "Authorization", "",
		"X-Forwarded-Proto", "https")
	s.matches(header.Get("Location")+" "+header.Get("Set-Cookie"), `^/runs\?page=2 .*HttpOnly; Secure; SameSite=Lax`)
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	_, header = s.expect(http.StatusOK, "GET /runs", nil, "Authorization", "", "Cookie", cookie)
	if policy := header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") ||
		strings.Contains(policy, "unsafe") || strings.Contains(cookie, s.Token) {
		t.Errorf("got the policy %q and the cookie %q", policy, cookie)
	}
	s.expect(http.StatusUnauthorized, "GET /runs", nil, "Authorization", "", "Cookie", cookie+"0")
	if _, header = s.expect(http.StatusSeeOther, "GET //other.invalid/?token="+s.Token, nil); header.Get("Location") != "/" {
		t.Errorf("signing in leads to %s", header.Get("Location"))
	}
}

func TestAPIChecksHostOriginAndSize(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{configFile: commandAgent(heldAgent) + "[[gate]]\nrun = 'env > $WORK/gate.env'\n"})
	p.env = append(p.env, "GATEKEEPER_TOKEN=chosen-token")
	s := p.serve("serve", "--host", "dash.invalid")
	add := func(status int, headers ...string) {
		s.expect(status, "POST /api/repositories", object{"path": s.dir}, headers...)
	}
	for _, host := range []string{"other.invalid", "localhost.other.invalid", "192.0.2.1"} {
		add(http.StatusForbidden, "Host", host)
	}
	for _, origin := range []string{"http://other.invalid", "null", "http://127.0.0.1:1", "https://dash.invalid:8443"} {
		add(http.StatusForbidden, "Origin", origin)
	}
	add(http.StatusForbidden, "Sec-Fetch-Site", "same-site")
	add(http.StatusOK, "Origin", s.URL)
	add(http.StatusOK, "Host", "localhost:9000", "Origin", "http://localhost:9000")
	add(http.StatusOK, "Host", "dash.invalid", "Origin", "https://dash.invalid")
	add(http.StatusOK, "Origin", "https://dash.invalid")

	huge := `{"path":"` + strings.Repeat("x", 1<<20) + `"}`
	for route, kind := range map[string]string{"POST /api/repositories": "application/json", "POST /repositories": "application/x-www-form-urlencoded"} {
		s.expect(http.StatusRequestEntityTooLarge, route, strings.NewReader(huge), "Content-Type", kind, "Expect",
			"100-continue")
		s.expect(http.StatusRequestEntityTooLarge, route, io.MultiReader(strings.NewReader(huge)), "Content-Type", kind)
	}

	s.await(s.execute("plan.md"), record.RunCompleted)
	if seen := s.sh(`cat ../agent.env ../gate.env "$GATEKEEPER_HOME"/*.db*`); s.Token != "chosen-token" ||
		strings.Contains(seen, s.Token) {
		t.Errorf("the token %q was not the one chosen, or reached an agent, a gate or the disk", s.Token)
	}
}

func TestAPIStaysInsideTheRepository(t *testing.T) {
	const private = "## PRIVATE\n"
	s := newServer(t, map[string]string{".env": private, "docs/guide.md": "## Inside\n", "../outside/plan.md": private})
	s.write(".git/notes.md", private)
	s.sh(`ln -s ../outside out; ln -s ../outside/plan.md linked-plan.md; ln -s .env env-plan.md; ln -s docs/guide.md inner-plan.md
		ln -s ../../outside .gatekeeper/plans; git add --all; git commit --quiet --message=Links`)
	for _, path := range []string{
		"../outside/plan.md", "../outside/missing.md", s.work + "/outside/plan.md", "docs/../../outside/plan.md",
		"out/plan.md", "linked-plan.md", "env-plan.md", ".env", ".git/notes.md",
	} {
		s.expect(http.StatusBadRequest, "POST /api/plans/execute", s.order(path))
		s.expect(http.StatusBadRequest, "GET /api/plans/preview?repositoryId="+s.repository+"&planFilePath="+url.QueryEscape(path), nil)
		s.expect(http.StatusBadRequest, "GET /repositories/"+s.repository+"/preview?plan="+url.QueryEscape(path), nil)
	}
	files := "GET /api/repositories/" + s.repository + "/files"
	for _, folder := range []string{"..", "/", "out", ".git", ".gatekeeper/plans"} {
		s.expect(http.StatusBadRequest, files+"?path="+url.QueryEscape(folder), nil)
	}
	var names []string
	for _, file := range answer[struct{ Files []struct{ Name string } }](s, files, nil).Files {
		names = append(names, file.Name)
	}
	s.matches(strings.Join(names, " "), `^.gatekeeper docs inner-plan.md plan.md$`)
	if plans, _ := s.expect(http.StatusOK, "GET /api/plans?repositoryId="+s.repository, nil); strings.Contains(plans, "PRIVATE") || !strings.Contains(plans, "Inside") {
		t.Errorf("got %s", plans)
	}
	for _, name := range []string{"new", "../../../outside/new"} {
		s.expect(http.StatusBadRequest, "POST /api/plans", object{
			"repositoryId": s.repository, "fileName": name, "content": "## New\n",
		})
	}
	s.matches(s.sh("ls ../outside"), `\Aplan.md\n\z`)

	id := s.execute("inner-plan.md")
	s.await(id, record.RunCompleted)
	s.sh(`ln -s "$WORK/outside/plan.md" "$GATEKEEPER_HOME/logs/` + id + `/0001/link.log"`)
	for _, name := range []string{"link.log", "..%2Fplan.md", "..%2F..%2F..%2Fgatekeeper.db"} {
		s.expect(http.StatusNotFound, "GET /api/runs/"+id+"/attempts/1/files/"+name, nil)
	}
}

func TestAPIDiffMasksSecretsAndOmitsHugeFiles(t *testing.T) {
	token := "ghp_" + "x7Kq9Lm2Np4Rs6Tv8Wy1Zb3Cd5Fg0HjAe2Ui"
	s := newServer(t, map[string]string{"plan.md": oneStepPlan, configFile: "[run]\nattempts = 1\n" +
		commandAgent("seq 100000 > a.lock; printf '\\0\\1' > b.bin; echo 'token = \""+token[:10]+"''"+token[10:]+"\"' > 'c d.py'")})
	id := s.execute("plan.md")
	s.await(id, record.RunPaused)
	page, _ := s.expect(http.StatusOK, "GET /runs/"+id+"/attempts/1/patch", nil)
	s.matches(page, `a.lock.*too large to show.*b.bin.*binary file.*c d.py.*token = `)
	if data, _ := s.expect(http.StatusOK, "GET /api/runs/"+id+"/attempts/1/diff", nil); strings.Contains(page+data, token) {
		t.Error("the diff shows the secret")
	}
}

// listen reads up to most of a run's events from its stream, and then hangs up.
func (s *server) listen(id string, lastEventID, most int) (events []record.Event) {
	s.Helper()
	response := s.open("GET /api/runs/"+id+"/stream", nil, "Last-Event-ID", strconv.Itoa(lastEventID))
	defer func() { _ = response.Body.Close() }()
	var field string
	for lines := bufio.NewScanner(response.Body); len(events) < most && lines.Scan(); field = lines.Text() {
		if data, found := strings.CutPrefix(lines.Text(), "data: "); found {
			var e record.Event
			if err := json.Unmarshal([]byte(data), &e); err != nil || e.Seq > 0 && field != fmt.Sprint("id: ", e.Seq) {
				s.Fatalf("%q came after %q: %v", data, field, err)
			}
			events = append(events, e)
		}
	}
	return events
}

func TestAPIStreamResumesWithNoGapAndIgnoresAStalledReader(t *testing.T) {
	// Six megabytes of events are more than a connection's buffers hold for a reader that takes none.
	s := newServer(t, map[string]string{configFile: commandAgent(heldAgent + "\nfor i in $(seq 600); do printf '%03500d\\n' $i; done")})
	s.hold("1.1")
	id := s.execute("plan.md")
	for _, route := range []string{"GET /api/runs/" + id + "/stream", "GET /live/runs/" + id + "/log"} {
		stalled := s.open(route, nil)
		defer func() { _ = stalled.Body.Close() }()
	}
	events := s.listen(id, 0, 2)
	s.release("1.1")
	for more := events; len(more) > 0; events = append(events, more...) {
		more = s.listen(id, events[len(events)-1].Seq, 397)
	}
	for i, e := range events {
		if e.Seq != i+1 {
			t.Fatalf("event %d has the seq %d", i+1, e.Seq)
		}
	}
	if last := events[len(events)-1]; last.Status != string(record.RunCompleted) || len(events) < 1000 ||
		len(events) != strings.Count(s.exits(0, "log", "--json"), "\n") {
		t.Errorf("the stream ended at %+v", last)
	}
	s.expect(http.StatusNoContent, "GET /api/runs/"+id+"/stream", nil, "Last-Event-ID", strconv.Itoa(len(events)))
}
