package plan

import (
	"slices"
	"strings"
	"unicode"
)

type vocabulary map[string]bool

func vocabularyOf(list string) vocabulary {
	v := vocabulary{}
	for entry := range strings.SplitSeq(list, ",") {
		v[strings.Join(wordsOf(entry), " ")] = true
	}
	return v
}

func (v vocabulary) hasAny(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return v[word] })
}

// unitWords name one piece of work, and groupWords a set of them.
var (
	unitWords = vocabularyOf(`task, step, iteration, unit, schritt, aufgabe, étape, tâche, paso, tarea, passo, tarefa, compito, stap, taak,
		krok, zadanie, úkol, steg, adım, görev, bước, langkah, tugas, шаг, задача, задание, итерация, крок, завдання,
		步, 步骤, 步驟, 任务, 任務, 迭代, タスク, ステップ, 手順, 단계, 작업, 태스크, 스텝`)
	groupWords = vocabularyOf(`phase, stage, milestone, part, chunk, sprint, wave, batch, slice, week, day, pr, commit,
		fase, faza, etap, etapa, stufe, aşama, этап, етап, фаза, часть, 阶段, 階段, 部分, 段階, フェーズ, 페이즈`)
)

// contextTitles are never steps, unless they are numbered as one. docs/plans.md lists the English ones.
const contextTitleList = `Overview, Summary, Introduction, Context, Background, Motivation, Goal, Goals, Non-goals, Objective, Objectives,
	Scope, Out of scope, Assumptions, Constraints, Conventions, Development approach, Technical details, Testing strategy,
	Contents, Table of contents, Checklist, Progress, Progress tracking, Validation commands, Acceptance criteria, Success criteria,
	Definition of done, Note, Notes, Implementation notes, Risks, Risks and mitigations, Open questions, Future work, Post-completion,
	References, Glossary, Appendix`

var contextTitles = vocabularyOf(contextTitleList + `, Übersicht, Überblick, Hintergrund, Kontext, Ziel, Ziele, Hinweise, Risiken,
	Contexte, Objectif, Risques, Resumen, Resumo, Contexto, Objetivo, Notas, Riesgos, Visão geral, Обзор, Контекст, Цель, Цели, Заметки,
	Примечания, Риски, 概述, 概要, 概览, 背景, 目标, 目的, 备注, 注意事项, 风险, 備考, 注意事項, リスク, 개요, 배경, 목표, 참고`)

// asideWords end the titles of sections that describe the work, and are not it. Alone they decide
// nothing, since "Testing" may well be a step; they count beside steps that are marked as such.
//
//nolint:misspell // Not every word is English.
var asideWords = vocabularyOf(`overview, summary, context, background, notes, note, risks, risk, mitigations, mitigation, questions, question,
	criteria, checklist, verification, validation, testing, strategy, approach, architecture, design, decisions, principles, patterns,
	requirements, prerequisites, dependencies, files, structure, layout, map, state, status, analysis, findings, problem, problems,
	issues, options, alternatives, considerations, tradeoffs, metrics, estimate, estimates, effort, timeline, order, graph, flow,
	rollback, examples, example, reference, references, details, log, impact, scope, goals, benefits, deliverables, checkpoint, handoff,
	architektur, entscheidungen, approche, problème, décisions, arquitectura, arquitetura, architettura, problema, decisiones, decisões,
	архитектура, проблема, требования, 架构, 设计, 问题, 現状, 課題, 設計, 설계`)

// workWords are in the titles of sections that hold the steps.
var workWords = vocabularyOf(`implementation, steps, tasks, task, changes, plan, todo, todos, checklist, work, phases, modifications, fixes,
	execution, priority, backlog, dos, umsetzung, schritte, aufgaben, implementierung, étapes, tâches, pasos, tareas, implementación, passos,
	tarefas, шаги, задачи, реализация, план, изменения, 实施步骤, 实现步骤, 实施计划, 实施方案, 实现方案, 修改方案, 步骤, 任务, 任务列表, 実装, 実装手順, 実装計画, 手順, タスク, 구현`)

// verbs start the titles of things to do.
var verbs = vocabularyOf(`add, adjust, apply, build, bump, change, clean, configure, connect, convert, create, define, delete, deploy, disable,
	document, drop, enable, enhance, ensure, expose, extend, extract, finish, fix, generate, handle, hook, implement, improve, initialise,
	initialize, install, integrate, introduce, make, merge, migrate, modify, move, port, prepare, protect, publish, refactor, register,
	remove, rename, replace, rewrite, run, scaffold, set, ship, simplify, split, store, switch, update, upgrade, use, validate, verify, wire, write`)

func wordsOf(s string) []string {
	return strings.FieldsFunc(fold(s), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) &&
			(r <= unicode.MaxASCII || !unicode.IsMark(r) || unicode.Is(unicode.Variation_Selector, r))
	})
}

// topicOf returns the words of a title, less any remark in brackets.
func topicOf(title string) []string {
	title, _, _ = strings.Cut(strings.ReplaceAll(opening(title), "&", " and "), "(")
	return wordsOf(title)
}

// topic sorts unnumbered headings by what their titles say.
type topic uint8

const (
	otherTopic topic = iota
	// contextTopic is in contextTitles.
	contextTopic
	// asideTopic probably describes the work.
	asideTopic
	// workTopic probably holds the steps.
	workTopic
	// actionTopic reads as an instruction.
	actionTopic
)

func classify(title string) topic {
	words := topicOf(title)
	if len(words) == 0 {
		return otherTopic
	}
	name, last := strings.Join(words, " "), words[len(words)-1]
	namesWork := len(words) <= 4 && workWords.hasAny(words)
	switch {
	case contextTitles[name]:
		return contextTopic
	case verbs[words[0]] && len(words) > 1 && (len(words) > 2 || !asideWords[last]):
		return actionTopic
	case fieldNames[name] == criteriaField, fieldNames[name] == commandsField, namesWork && notWork.hasAny(words):
		return asideTopic
	case namesWork:
		return workTopic
	case asideWords[last], asideWords[words[0]] && words[0] != "files":
		return asideTopic
	}
	return otherTopic
}

// notWork are the words that make "Next steps" or "Rollback plan" something other than the work.
var notWork = vocabularyOf(`next, future, rollback, test, testing, verification, validation, review, breaking, summary, manual, no,
	notes, status, log, dependencies`)

// interludes end the titles that are no step even between two steps.
var interludes = vocabularyOf("checkpoint, notes, note, summary, decisions, considerations, reference, overview, criteria, commands")

func isAside(h *block) bool   { return h.topic == contextTopic || h.topic == asideTopic }
func isAction(h *block) bool  { return h.topic == actionTopic }
func holdsWork(h *block) bool { return h.topic == workTopic }
func isUnit(b *block) bool    { return b.kind == unitLabel }

// soundsLikeAction is isAction for verbs that are in no list, too.
func soundsLikeAction(h *block) bool {
	return isAction(h) || h.topic == otherTopic && isInstruction(h.title)
}

// isInstruction reports whether a title starts with a verb. One that is in no list shows by the object
// after it, as in "Measure a cookie" or "Peek at the value".
func isInstruction(title string) bool {
	words := topicOf(title)
	if len(words) < 2 {
		return false
	}
	first, rest := words[0], words[1:]
	if verbs[first] {
		return true
	}
	if particles[rest[0]] {
		rest = rest[1:]
	}
	return len(rest) > 1 && determiners[rest[0]] && !notVerbs[first] && !strings.HasSuffix(first, "ing")
}

var (
	determiners = vocabularyOf("a, an, the, each, every, all, both, its, their")
	particles   = vocabularyOf("at, up, out, off, down")
	// notVerbs are the other words that often stand before a determiner at the start of a title.
	notVerbs = vocabularyOf(`about, after, all, around, as, at, before, beyond, by, for, from, how, if, in, inside, is, not, on, once,
		only, outside, over, to, under, until, what, when, where, while, why, with, within, without`)
)

// isTheWork tells "Proposed changes", which heads all of the work, from "API changes", which may be one step.
func isTheWork(h *block) bool {
	isSpecific := func(word string) bool { return !workWords[word] && !asideWords[word] && !fillers[word] }
	return holdsWork(h) && !slices.ContainsFunc(topicOf(h.title), isSpecific)
}

var fillers = vocabularyOf("proposed, suggested, required, detailed, concrete, code, the, of, to, by, and, step, de")

func isInterlude(h *block) bool { return isAside(h) && interludes.hasAny(topicOf(h.title)) }

// isCheck reports whether a title is "Testing" or the like, which is as often a step as a chapter.
func isCheck(h *block) bool { return checks[titleKey(h.title)] }

var checks = vocabularyOf("testing, validation, verification")
