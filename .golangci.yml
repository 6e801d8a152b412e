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
      # Imports point down the floors of docs/architecture.md. Each rule allows the floors below a
      # package, and names the few imports that it may make within its own.
      rules:
        only-proc-starts-processes:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/proc/*", "!**/bench/**", "!$test"]
          deny:
            - {pkg: os/exec, desc: start processes through internal/proc}
        faces-cli:
          list-mode: lax
          files: ["**/internal/cli/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/cli, gatekeeper/internal/mcp, gatekeeper/internal/control,
            gatekeeper/internal/summary, gatekeeper/internal/doctor, gatekeeper/internal/demo, gatekeeper/internal/run,
            gatekeeper/internal/policy, gatekeeper/internal/progress, gatekeeper/internal/brief,
            gatekeeper/internal/plan, gatekeeper/internal/workspace, gatekeeper/internal/gate,
            gatekeeper/internal/agent, gatekeeper/internal/store, gatekeeper/internal/git, gatekeeper/internal/proc,
            gatekeeper/internal/config, gatekeeper/internal/notify, gatekeeper/internal/record,
            gatekeeper/internal/text]
        faces-mcp:
          list-mode: lax
          files: ["**/internal/mcp/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/control, gatekeeper/internal/summary, gatekeeper/internal/doctor,
            gatekeeper/internal/demo, gatekeeper/internal/run, gatekeeper/internal/policy, gatekeeper/internal/progress,
            gatekeeper/internal/brief, gatekeeper/internal/plan, gatekeeper/internal/workspace,
            gatekeeper/internal/gate, gatekeeper/internal/agent, gatekeeper/internal/store, gatekeeper/internal/git,
            gatekeeper/internal/proc, gatekeeper/internal/config, gatekeeper/internal/notify,
            gatekeeper/internal/record, gatekeeper/internal/text]
        operations-control-summary-demo:
          list-mode: lax
          files: ["**/internal/control/**", "**/internal/summary/**", "**/internal/demo/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/run, gatekeeper/internal/policy, gatekeeper/internal/progress,
            gatekeeper/internal/brief, gatekeeper/internal/plan, gatekeeper/internal/workspace,
            gatekeeper/internal/gate, gatekeeper/internal/agent, gatekeeper/internal/store, gatekeeper/internal/git,
            gatekeeper/internal/proc, gatekeeper/internal/config, gatekeeper/internal/notify,
            gatekeeper/internal/record, gatekeeper/internal/text]
        operations-doctor:
          list-mode: lax
          files: ["**/internal/doctor/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/control, gatekeeper/internal/run, gatekeeper/internal/policy,
            gatekeeper/internal/progress, gatekeeper/internal/brief, gatekeeper/internal/plan,
            gatekeeper/internal/workspace, gatekeeper/internal/gate, gatekeeper/internal/agent,
            gatekeeper/internal/store, gatekeeper/internal/git, gatekeeper/internal/proc, gatekeeper/internal/config,
            gatekeeper/internal/notify, gatekeeper/internal/record, gatekeeper/internal/text]
        loop-run:
          list-mode: lax
          files: ["**/internal/run/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/policy, gatekeeper/internal/progress, gatekeeper/internal/brief,
            gatekeeper/internal/plan, gatekeeper/internal/workspace, gatekeeper/internal/gate,
            gatekeeper/internal/agent, gatekeeper/internal/store, gatekeeper/internal/git, gatekeeper/internal/proc,
            gatekeeper/internal/config, gatekeeper/internal/notify, gatekeeper/internal/record,
            gatekeeper/internal/text]
        loop-policy-progress:
          list-mode: lax
          files: ["**/internal/policy/**", "**/internal/progress/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/brief, gatekeeper/internal/plan, gatekeeper/internal/workspace,
            gatekeeper/internal/gate, gatekeeper/internal/agent, gatekeeper/internal/store, gatekeeper/internal/git,
            gatekeeper/internal/proc, gatekeeper/internal/config, gatekeeper/internal/notify,
            gatekeeper/internal/record, gatekeeper/internal/text]
        context-brief:
          list-mode: lax
          files: ["**/internal/brief/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/plan, gatekeeper/internal/workspace, gatekeeper/internal/gate,
            gatekeeper/internal/agent, gatekeeper/internal/store, gatekeeper/internal/git, gatekeeper/internal/proc,
            gatekeeper/internal/config, gatekeeper/internal/notify, gatekeeper/internal/record,
            gatekeeper/internal/text]
        parts-plan-workspace-gate:
          list-mode: lax
          files: ["**/internal/plan/**", "**/internal/workspace/**", "**/internal/gate/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/store, gatekeeper/internal/git, gatekeeper/internal/proc,
            gatekeeper/internal/config, gatekeeper/internal/notify, gatekeeper/internal/record,
            gatekeeper/internal/text]
        parts-agent:
          list-mode: lax
          files: ["**/internal/agent/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/agent, gatekeeper/internal/store, gatekeeper/internal/git,
            gatekeeper/internal/proc, gatekeeper/internal/config, gatekeeper/internal/notify,
            gatekeeper/internal/record, gatekeeper/internal/text]
        ground-store:
          list-mode: lax
          files: ["**/internal/store/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/record]
        ground-git:
          list-mode: lax
          files: ["**/internal/git/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/proc]
        ground-proc-config:
          list-mode: lax
          files: ["**/internal/proc/**", "**/internal/config/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/text]
        ground-notify:
          list-mode: lax
          files: ["**/internal/notify/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]
          allow: [gatekeeper/internal/config, gatekeeper/internal/proc, gatekeeper/internal/text]
        ground-record-text:
          list-mode: lax
          files: ["**/internal/record/**", "**/internal/text/**", "!$test"]
          deny: [{pkg: gatekeeper/, desc: imports point down}]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [gatekeeper]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
