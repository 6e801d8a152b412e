package forges

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

var (
	projectIDs = map[string]int{Project: 1, Fork: 2}
	// Any other account is a reporter, who cannot push.
	accountIDs = map[string]int{Viewer: 1, Maintainer: 2}
)

func (s *Server) routeGitLab(mux *http.ServeMux) {
	const project = GitLabHost + "/api/v4/projects/{project}"
	const request = GitLabHost + "/api/v4/projects/team%2Fapp/merge_requests/7"
	mux.HandleFunc("GET "+project, func(w http.ResponseWriter, r *http.Request) {
		reply(w, http.StatusOK, object{"id": projectIDs[r.PathValue("project")]})
	})
	mux.HandleFunc("GET "+project+"/merge_requests", func(w http.ResponseWriter, _ *http.Request) {
		open := []object{}
		if s.state.Head != "" {
			open = append(open, s.mergeRequest())
		}
		reply(w, http.StatusOK, open)
	})
	mux.HandleFunc("POST "+project+"/merge_requests", s.openOnGitLab)
	mux.HandleFunc("GET "+request, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, s.mergeRequest())
	})
	mux.HandleFunc("PUT "+request, func(w http.ResponseWriter, r *http.Request) {
		s.state.Body = read[struct{ Description string }](r).Description
		s.wrote("body")
		reply(w, http.StatusOK, s.mergeRequest())
	})
	mux.HandleFunc("GET "+project+"/pipelines/9/jobs", s.jobs)
	mux.HandleFunc("GET "+project+"/jobs/{job}/trace", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, "section_start:1:step_script\r\x1b[0K\x1b[31m"+s.checks()[number(r,
			"job")].Log+"\x1b[0m\nERROR: Job failed: exit code 1\n")
	})
	mux.HandleFunc("GET "+request+"/discussions", s.discussions)
	mux.HandleFunc("POST "+request+"/discussions/{thread}/notes", func(w http.ResponseWriter, r *http.Request) {
		s.answer(number(r, "thread"), read[struct{ Body string }](r).Body)
		reply(w, http.StatusCreated, object{})
	})
	mux.HandleFunc("GET "+project+"/members/all/{account}", func(w http.ResponseWriter, r *http.Request) {
		switch number(r, "account") {
		case accountIDs[Viewer]:
			reply(w, http.StatusNotFound, object{"message": "404 Not found"})
		case accountIDs[Maintainer]:
			reply(w, http.StatusOK, object{"access_level": 40})
		default:
			reply(w, http.StatusOK, object{"access_level": 20})
		}
	})
}

func (s *Server) openOnGitLab(w http.ResponseWriter, r *http.Request) {
	asked := read[struct {
		Source             string `json:"source_branch"`
		Target             string `json:"target_branch"`
		TargetProject      int    `json:"target_project_id"`
		Title, Description string
	}](r)
	if s.state.Head != "" || asked.TargetProject != projectIDs[Project] {
		reply(w, http.StatusConflict, object{"message": []string{"Another open merge request already exists for this source branch: !7"}})
		return
	}
	s.state.From, s.state.Head, s.state.Base = r.PathValue("project"), asked.Source, asked.Target
	s.state.Title, s.state.Body = asked.Title, asked.Description
	s.wrote("open")
	reply(w, http.StatusCreated, s.mergeRequest())
}

func (s *Server) mergeRequest() object {
	mr := object{
		"state":             "opened",
		"sha":               s.head(),
		"description":       s.state.Body,
		"has_conflicts":     s.state.Conflicts,
		"head_pipeline":     nil,
		"web_url":           "http://" + GitLabHost + "/" + Project + "/-/merge_requests/7",
		"source_project_id": projectIDs[s.state.From],
		"author":            object{"id": accountIDs[Viewer], "username": Viewer},
	}
	if s.state.Ended != "" {
		mr["state"] = s.state.Ended
	}
	checks := s.checks()
	// The first of these that any job has is the pipeline's.
	for _, state := range []string{"pending", "failed", "cancelled", "passed"} {
		if slices.ContainsFunc(checks, func(c Check) bool { return c.State == state }) {
			mr["head_pipeline"] = object{
				"id": 9, "project_id": projectIDs[s.state.From], "sha": mr["sha"], "status": gitLabStatus(state),
			}
			break
		}
	}
	return mr
}

func gitLabStatus(state string) string {
	return strings.NewReplacer("pending", "running", "passed", "success", "cancelled", "canceled").Replace(state)
}

func (s *Server) jobs(w http.ResponseWriter, r *http.Request) {
	jobs := []object{{"id": 99, "name": "optional", "status": "failed", "allow_failure": true}}
	for i, check := range s.checks() {
		jobs = append(jobs, object{"id": i, "name": check.Name, "status": gitLabStatus(check.State), "allow_failure": false})
	}
	reply(w, http.StatusOK, pageOf(w, r, jobs))
}

func (s *Server) discussions(w http.ResponseWriter, r *http.Request) {
	all := []object{{
		"id":              "pushed",
		"individual_note": true,
		"notes":           []object{{"body": "added 1 commit", "system": true, "resolvable": false}},
	}}
	for i, t := range s.state.Threads {
		var notes []object
		for _, c := range t.Comments {
			note := object{
				"body":       c.Body,
				"author":     object{"id": accountIDs[c.Author], "username": c.Author},
				"resolvable": true,
				"resolved":   t.Resolved,
			}
			if t.File != "" {
				note["position"] = object{"new_path": t.File, "new_line": 1, "old_line": nil}
			}
			notes = append(notes, note)
		}
		all = append(all, object{"id": fmt.Sprint(i), "individual_note": false, "notes": notes})
	}
	reply(w, http.StatusOK, pageOf(w, r, all))
}
