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
      # Imports point down the floors of docs/architecture.md. A below- rule keeps a floor from those
      # under it, and a beside- rule names what a package may not import from its own floor.
      rules:
        only-proc-starts-processes:
          files: ["**/internal/**", "**/cmd/**", "!**/internal/proc/*", "!**/bench/**", "!$test"]
          deny:
            - {pkg: os/exec, desc: start processes through internal/proc}
        only-queue-imports-dbos:
          files: ["**/internal/**", "!**/internal/queue/*"]
          deny: [{pkg: github.com/dbos-inc/}]
        below-faces:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/web/**", "!**/internal/mcp/**", "!**/bench/**",
            "!$test"]
          deny: [{pkg: gatekeeper/internal/cli}, {pkg: gatekeeper/internal/web}, {pkg: gatekeeper/internal/mcp}]
        below-operations:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/web/**", "!**/internal/mcp/**",
            "!**/internal/control/**", "!**/internal/queue/**", "!**/internal/summary/**", "!**/internal/verify/**",
            "!**/internal/doctor/**", "!**/internal/demo/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/control}, {pkg: gatekeeper/internal/queue},
            {pkg: gatekeeper/internal/summary}, {pkg: gatekeeper/internal/verify}, {pkg: gatekeeper/internal/doctor},
            {pkg: gatekeeper/internal/demo}]
        below-loop:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/web/**", "!**/internal/mcp/**",
            "!**/internal/control/**", "!**/internal/queue/**", "!**/internal/summary/**", "!**/internal/verify/**",
            "!**/internal/doctor/**", "!**/internal/demo/**", "!**/internal/run/**", "!**/internal/policy/**",
            "!**/internal/progress/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/run}, {pkg: gatekeeper/internal/policy}, {pkg: gatekeeper/internal/progress}]
        below-context:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/web/**", "!**/internal/mcp/**",
            "!**/internal/control/**", "!**/internal/queue/**", "!**/internal/summary/**", "!**/internal/verify/**",
            "!**/internal/doctor/**", "!**/internal/demo/**", "!**/internal/run/**", "!**/internal/policy/**",
            "!**/internal/progress/**", "!**/internal/advisor/**", "!**/internal/brief/**", "!**/internal/codebase/**",
            "!**/internal/memory/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/advisor}, {pkg: gatekeeper/internal/brief},
            {pkg: gatekeeper/internal/codebase}, {pkg: gatekeeper/internal/memory}]
        below-parts:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/web/**", "!**/internal/mcp/**",
            "!**/internal/control/**", "!**/internal/queue/**", "!**/internal/summary/**", "!**/internal/verify/**",
            "!**/internal/doctor/**", "!**/internal/demo/**", "!**/internal/run/**", "!**/internal/policy/**",
            "!**/internal/progress/**", "!**/internal/advisor/**", "!**/internal/brief/**", "!**/internal/codebase/**",
            "!**/internal/memory/**", "!**/internal/plan/**", "!**/internal/checkpoint/**", "!**/internal/workspace/**",
            "!**/internal/gate/**", "!**/internal/agent/**", "!**/internal/index/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/plan}, {pkg: gatekeeper/internal/checkpoint},
            {pkg: gatekeeper/internal/workspace}, {pkg: gatekeeper/internal/gate}, {pkg: gatekeeper/internal/agent},
            {pkg: gatekeeper/internal/index}]
        beside-web:
          files: ["**/internal/web/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/cli}, {pkg: gatekeeper/internal/mcp}]
        beside-mcp:
          files: ["**/internal/mcp/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/cli}, {pkg: gatekeeper/internal/web}]
        beside-control:
          files: ["**/internal/control/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/queue}, {pkg: gatekeeper/internal/summary},
            {pkg: gatekeeper/internal/verify}, {pkg: gatekeeper/internal/doctor}, {pkg: gatekeeper/internal/demo}]
        beside-queue:
          files: ["**/internal/queue/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/summary}, {pkg: gatekeeper/internal/verify},
            {pkg: gatekeeper/internal/doctor}, {pkg: gatekeeper/internal/demo}]
        beside-summary:
          files: ["**/internal/summary/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/control}, {pkg: gatekeeper/internal/queue},
            {pkg: gatekeeper/internal/verify}, {pkg: gatekeeper/internal/doctor}, {pkg: gatekeeper/internal/demo}]
        beside-verify:
          files: ["**/internal/verify/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/control}, {pkg: gatekeeper/internal/queue},
            {pkg: gatekeeper/internal/summary}, {pkg: gatekeeper/internal/doctor}, {pkg: gatekeeper/internal/demo}]
        beside-doctor:
          files: ["**/internal/doctor/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/queue}, {pkg: gatekeeper/internal/summary},
            {pkg: gatekeeper/internal/verify}, {pkg: gatekeeper/internal/demo}]
        beside-demo:
          files: ["**/internal/demo/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/control}, {pkg: gatekeeper/internal/queue},
            {pkg: gatekeeper/internal/summary}, {pkg: gatekeeper/internal/verify}, {pkg: gatekeeper/internal/doctor}]
        beside-policy:
          files: ["**/internal/policy/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/run}, {pkg: gatekeeper/internal/progress}]
        beside-progress:
          files: ["**/internal/progress/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/run}, {pkg: gatekeeper/internal/policy}]
        beside-advisor:
          files: ["**/internal/advisor/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/brief}, {pkg: gatekeeper/internal/codebase},
            {pkg: gatekeeper/internal/memory}]
        beside-brief:
          files: ["**/internal/brief/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/advisor}]
        beside-codebase:
          files: ["**/internal/codebase/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/advisor}, {pkg: gatekeeper/internal/brief},
            {pkg: gatekeeper/internal/memory}]
        beside-memory:
          files: ["**/internal/memory/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/advisor}, {pkg: gatekeeper/internal/brief},
            {pkg: gatekeeper/internal/codebase}]
        beside-plan:
          files: ["**/internal/plan/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/checkpoint}, {pkg: gatekeeper/internal/workspace},
            {pkg: gatekeeper/internal/gate}, {pkg: gatekeeper/internal/agent}, {pkg: gatekeeper/internal/index}]
        beside-checkpoint:
          files: ["**/internal/checkpoint/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/plan}, {pkg: gatekeeper/internal/workspace}, {pkg: gatekeeper/internal/gate},
            {pkg: gatekeeper/internal/agent}, {pkg: gatekeeper/internal/index}]
        beside-workspace:
          files: ["**/internal/workspace/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/plan}, {pkg: gatekeeper/internal/checkpoint},
            {pkg: gatekeeper/internal/gate}, {pkg: gatekeeper/internal/agent}, {pkg: gatekeeper/internal/index}]
        beside-gate:
          files: ["**/internal/gate/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/plan}, {pkg: gatekeeper/internal/checkpoint},
            {pkg: gatekeeper/internal/workspace}, {pkg: gatekeeper/internal/agent}, {pkg: gatekeeper/internal/index}]
        beside-agent:
          files: ["**/internal/agent/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/plan}, {pkg: gatekeeper/internal/checkpoint},
            {pkg: gatekeeper/internal/workspace}, {pkg: gatekeeper/internal/gate}, {pkg: gatekeeper/internal/index}]
        beside-index:
          files: ["**/internal/index/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/plan}, {pkg: gatekeeper/internal/checkpoint},
            {pkg: gatekeeper/internal/workspace}, {pkg: gatekeeper/internal/gate}, {pkg: gatekeeper/internal/agent}]
        beside-store:
          files: ["**/internal/store/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/git}, {pkg: gatekeeper/internal/proc}, {pkg: gatekeeper/internal/config},
            {pkg: gatekeeper/internal/notify}, {pkg: gatekeeper/internal/text}]
        beside-git:
          files: ["**/internal/git/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/store}, {pkg: gatekeeper/internal/config}, {pkg: gatekeeper/internal/notify},
            {pkg: gatekeeper/internal/record}, {pkg: gatekeeper/internal/text}]
        beside-proc:
          files: ["**/internal/proc/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/store}, {pkg: gatekeeper/internal/git}, {pkg: gatekeeper/internal/config},
            {pkg: gatekeeper/internal/notify}, {pkg: gatekeeper/internal/record}]
        beside-config:
          files: ["**/internal/config/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/store}, {pkg: gatekeeper/internal/git}, {pkg: gatekeeper/internal/proc},
            {pkg: gatekeeper/internal/notify}, {pkg: gatekeeper/internal/record}]
        beside-notify:
          files: ["**/internal/notify/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/store}, {pkg: gatekeeper/internal/git}, {pkg: gatekeeper/internal/record}]
        beside-record:
          files: ["**/internal/record/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/store}, {pkg: gatekeeper/internal/git}, {pkg: gatekeeper/internal/proc},
            {pkg: gatekeeper/internal/config}, {pkg: gatekeeper/internal/notify}]
        beside-text-and-calendar:
          files: ["**/internal/text/**", "**/internal/calendar/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/store}, {pkg: gatekeeper/internal/git}, {pkg: gatekeeper/internal/proc},
            {pkg: gatekeeper/internal/config}, {pkg: gatekeeper/internal/notify}, {pkg: gatekeeper/internal/record}]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [gatekeeper]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
