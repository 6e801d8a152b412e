version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usetesting
  settings:
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Each package has an allow list of the project's other packages, in the order of docs/architecture.md.
      rules:
        only-proc-starts-processes:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/proc/*", "!**/bench/**", "!$test"]
          deny:
            - {pkg: os/exec, desc: start processes through internal/proc}
        only-queue-imports-dbos:
          files: ["**/internal/**", "!**/internal/queue/*"]
          deny: [{pkg: github.com/dbos-inc/}]
        cli:
          files: ["**/internal/cli/**", "!$test"]
          list-mode: lax
          deny: &project [{pkg: gatekeeper/}]
          allow: [gatekeeper/internal/advisor, gatekeeper/internal/author, gatekeeper/internal/calendar,
            gatekeeper/internal/checkpoint, gatekeeper/internal/cli, gatekeeper/internal/codebase,
            gatekeeper/internal/config, gatekeeper/internal/control, gatekeeper/internal/demo,
            gatekeeper/internal/doctor, gatekeeper/internal/errkind, gatekeeper/internal/explore,
            gatekeeper/internal/git, gatekeeper/internal/index, gatekeeper/internal/mcp, gatekeeper/internal/memory,
            gatekeeper/internal/plan, gatekeeper/internal/proc, gatekeeper/internal/queue, gatekeeper/internal/record,
            gatekeeper/internal/run, gatekeeper/internal/summary, gatekeeper/internal/symbol, gatekeeper/internal/text,
            gatekeeper/internal/verify, gatekeeper/internal/web]
        web:
          files: ["**/internal/web/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/author, gatekeeper/internal/calendar, gatekeeper/internal/codebase,
            gatekeeper/internal/config, gatekeeper/internal/control, gatekeeper/internal/errkind,
            gatekeeper/internal/explore, gatekeeper/internal/gate, gatekeeper/internal/git, gatekeeper/internal/index,
            gatekeeper/internal/plan, gatekeeper/internal/policy, gatekeeper/internal/queue, gatekeeper/internal/record,
            gatekeeper/internal/summary, gatekeeper/internal/symbol, gatekeeper/internal/text, gatekeeper/internal/web]
        mcp:
          files: ["**/internal/mcp/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/advisor, gatekeeper/internal/agent, gatekeeper/internal/brief,
            gatekeeper/internal/config, gatekeeper/internal/mcp, gatekeeper/internal/record, gatekeeper/internal/text]
        queue:
          files: ["**/internal/queue/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/branch, gatekeeper/internal/calendar, gatekeeper/internal/config,
            gatekeeper/internal/control, gatekeeper/internal/errkind, gatekeeper/internal/git,
            gatekeeper/internal/index, gatekeeper/internal/plan, gatekeeper/internal/policy, gatekeeper/internal/queue,
            gatekeeper/internal/record, gatekeeper/internal/run, gatekeeper/internal/store, gatekeeper/internal/text,
            gatekeeper/internal/workspace]
        author:
          files: ["**/internal/author/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/advisor, gatekeeper/internal/agent, gatekeeper/internal/author,
            gatekeeper/internal/branch, gatekeeper/internal/checkpoint, gatekeeper/internal/config,
            gatekeeper/internal/control, gatekeeper/internal/errkind, gatekeeper/internal/git,
            gatekeeper/internal/index, gatekeeper/internal/plan, gatekeeper/internal/policy,
            gatekeeper/internal/progress, gatekeeper/internal/record, gatekeeper/internal/text]
        explore:
          files: ["**/internal/explore/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/advisor, gatekeeper/internal/agent, gatekeeper/internal/codebase,
            gatekeeper/internal/config, gatekeeper/internal/errkind, gatekeeper/internal/explore,
            gatekeeper/internal/git, gatekeeper/internal/index, gatekeeper/internal/record, gatekeeper/internal/symbol,
            gatekeeper/internal/text]
        doctor:
          files: ["**/internal/doctor/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/agent, gatekeeper/internal/branch, gatekeeper/internal/config,
            gatekeeper/internal/control, gatekeeper/internal/doctor, gatekeeper/internal/gate, gatekeeper/internal/git,
            gatekeeper/internal/notify, gatekeeper/internal/record, gatekeeper/internal/run,
            gatekeeper/internal/sandbox, gatekeeper/internal/text]
        verify:
          files: ["**/internal/verify/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/check, gatekeeper/internal/config, gatekeeper/internal/gate,
            gatekeeper/internal/git, gatekeeper/internal/plan, gatekeeper/internal/progress, gatekeeper/internal/record,
            gatekeeper/internal/text, gatekeeper/internal/verify, gatekeeper/internal/workspace]
        demo:
          files: ["**/internal/demo/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/demo, gatekeeper/internal/git,
            gatekeeper/internal/proc, gatekeeper/internal/record, gatekeeper/internal/sandbox, gatekeeper/internal/text]
        control:
          files: ["**/internal/control/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/agent, gatekeeper/internal/attempt, gatekeeper/internal/branch,
            gatekeeper/internal/brief, gatekeeper/internal/check, gatekeeper/internal/checkpoint,
            gatekeeper/internal/config, gatekeeper/internal/control, gatekeeper/internal/errkind,
            gatekeeper/internal/gate, gatekeeper/internal/git, gatekeeper/internal/memory, gatekeeper/internal/plan,
            gatekeeper/internal/policy, gatekeeper/internal/proc, gatekeeper/internal/progress,
            gatekeeper/internal/record, gatekeeper/internal/run, gatekeeper/internal/secret, gatekeeper/internal/store,
            gatekeeper/internal/summary, gatekeeper/internal/text, gatekeeper/internal/workspace]
        run:
          files: ["**/internal/run/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/advisor, gatekeeper/internal/agent, gatekeeper/internal/attempt,
            gatekeeper/internal/branch, gatekeeper/internal/brief, gatekeeper/internal/check,
            gatekeeper/internal/checkpoint, gatekeeper/internal/config, gatekeeper/internal/forge,
            gatekeeper/internal/gate, gatekeeper/internal/git, gatekeeper/internal/index, gatekeeper/internal/memory,
            gatekeeper/internal/notify, gatekeeper/internal/plan, gatekeeper/internal/policy, gatekeeper/internal/proc,
            gatekeeper/internal/progress, gatekeeper/internal/record, gatekeeper/internal/run,
            gatekeeper/internal/sandbox, gatekeeper/internal/secret, gatekeeper/internal/store,
            gatekeeper/internal/summary, gatekeeper/internal/text, gatekeeper/internal/workspace]
        summary:
          files: ["**/internal/summary/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/calendar, gatekeeper/internal/config, gatekeeper/internal/policy,
            gatekeeper/internal/record, gatekeeper/internal/summary, gatekeeper/internal/text]
        policy:
          files: ["**/internal/policy/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/policy, gatekeeper/internal/record, gatekeeper/internal/text]
        progress:
          files: ["**/internal/progress/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/checkpoint, gatekeeper/internal/config, gatekeeper/internal/git,
            gatekeeper/internal/plan, gatekeeper/internal/progress, gatekeeper/internal/record,
            gatekeeper/internal/text]
        attempt:
          files: ["**/internal/attempt/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/agent, gatekeeper/internal/attempt, gatekeeper/internal/config,
            gatekeeper/internal/proc, gatekeeper/internal/record, gatekeeper/internal/secret, gatekeeper/internal/text,
            gatekeeper/internal/workspace]
        check:
          files: ["**/internal/check/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/advisor, gatekeeper/internal/check, gatekeeper/internal/config,
            gatekeeper/internal/gate, gatekeeper/internal/git, gatekeeper/internal/index/syntax,
            gatekeeper/internal/plan, gatekeeper/internal/proc, gatekeeper/internal/record, gatekeeper/internal/secret,
            gatekeeper/internal/text, gatekeeper/internal/workspace]
        advisor:
          files: ["**/internal/advisor/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/advisor, gatekeeper/internal/agent, gatekeeper/internal/config,
            gatekeeper/internal/git, gatekeeper/internal/plan, gatekeeper/internal/proc, gatekeeper/internal/record,
            gatekeeper/internal/text, gatekeeper/internal/workspace]
        brief:
          files: ["**/internal/brief/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/brief, gatekeeper/internal/codebase, gatekeeper/internal/config,
            gatekeeper/internal/gate, gatekeeper/internal/git, gatekeeper/internal/index, gatekeeper/internal/library,
            gatekeeper/internal/lsp, gatekeeper/internal/memory, gatekeeper/internal/plan, gatekeeper/internal/proc,
            gatekeeper/internal/record, gatekeeper/internal/secret, gatekeeper/internal/symbol,
            gatekeeper/internal/text]
        symbol:
          files: ["**/internal/symbol/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/index, gatekeeper/internal/lsp,
            gatekeeper/internal/proc, gatekeeper/internal/sandbox, gatekeeper/internal/symbol, gatekeeper/internal/text]
        lsp:
          files: ["**/internal/lsp/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/lsp, gatekeeper/internal/proc, gatekeeper/internal/text]
        library:
          files: ["**/internal/library/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/index, gatekeeper/internal/library, gatekeeper/internal/proc,
            gatekeeper/internal/text]
        codebase:
          files: ["**/internal/codebase/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/codebase, gatekeeper/internal/config, gatekeeper/internal/git,
            gatekeeper/internal/index, gatekeeper/internal/proc, gatekeeper/internal/record, gatekeeper/internal/text]
        memory:
          files: ["**/internal/memory/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/index, gatekeeper/internal/memory,
            gatekeeper/internal/record, gatekeeper/internal/text]
        workspace:
          files: ["**/internal/workspace/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/git, gatekeeper/internal/proc,
            gatekeeper/internal/record, gatekeeper/internal/sandbox, gatekeeper/internal/text,
            gatekeeper/internal/workspace]
        branch:
          files: ["**/internal/branch/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/branch, gatekeeper/internal/config, gatekeeper/internal/git,
            gatekeeper/internal/proc, gatekeeper/internal/record, gatekeeper/internal/text]
        forge:
          files: ["**/internal/forge/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/forge, gatekeeper/internal/proc,
            gatekeeper/internal/record, gatekeeper/internal/text]
        gate:
          files: ["**/internal/gate/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/gate, gatekeeper/internal/git,
            gatekeeper/internal/index/syntax,
            gatekeeper/internal/proc, gatekeeper/internal/record, gatekeeper/internal/secret, gatekeeper/internal/text]
        agent:
          files: ["**/internal/agent/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/agent, gatekeeper/internal/config, gatekeeper/internal/proc,
            gatekeeper/internal/record, gatekeeper/internal/text]
        index:
          files: ["**/internal/index/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/git, gatekeeper/internal/index,
            gatekeeper/internal/proc, gatekeeper/internal/record, gatekeeper/internal/text]
        git:
          files: ["**/internal/git/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/git, gatekeeper/internal/proc,
            gatekeeper/internal/record, gatekeeper/internal/text]
        notify:
          files: ["**/internal/notify/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/notify, gatekeeper/internal/proc,
            gatekeeper/internal/record, gatekeeper/internal/text]
        plan:
          files: ["**/internal/plan/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/plan, gatekeeper/internal/record,
            gatekeeper/internal/text]
        checkpoint:
          files: ["**/internal/checkpoint/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/checkpoint, gatekeeper/internal/config, gatekeeper/internal/record,
            gatekeeper/internal/text]
        store:
          files: ["**/internal/store/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/record, gatekeeper/internal/store,
            gatekeeper/internal/text]
        sandbox:
          files: ["**/internal/sandbox/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/proc, gatekeeper/internal/sandbox]
        proc:
          files: ["**/internal/proc/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/proc, gatekeeper/internal/text]
        secret:
          files: ["**/internal/secret/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/secret]
        config:
          files: ["**/internal/config/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/text]
        calendar:
          files: ["**/internal/calendar/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/calendar, gatekeeper/internal/config, gatekeeper/internal/record,
            gatekeeper/internal/text]
        errkind:
          files: ["**/internal/errkind/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/config, gatekeeper/internal/errkind, gatekeeper/internal/record,
            gatekeeper/internal/text]
        record:
          files: ["**/internal/record/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/record, gatekeeper/internal/text]
        text:
          files: ["**/internal/text/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [gatekeeper/internal/text]
  exclusions:
    rules:
      # Every event has the same method, whether or not it can be refused.
      - {linters: [unparam], path: internal/policy/, text: '\.apply - result'}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [gatekeeper]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
