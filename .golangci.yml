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
        below-faces:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/mcp/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/cli}, {pkg: gatekeeper/internal/mcp}]
        below-operations:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/mcp/**", "!**/internal/control/**",
            "!**/internal/summary/**", "!**/internal/verify/**", "!**/internal/doctor/**", "!**/internal/demo/**",
            "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/control}, {pkg: gatekeeper/internal/summary},
            {pkg: gatekeeper/internal/verify}, {pkg: gatekeeper/internal/doctor}, {pkg: gatekeeper/internal/demo}]
        below-loop:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/mcp/**", "!**/internal/control/**",
            "!**/internal/summary/**", "!**/internal/verify/**", "!**/internal/doctor/**", "!**/internal/demo/**",
            "!**/internal/run/**", "!**/internal/policy/**", "!**/internal/progress/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/run}, {pkg: gatekeeper/internal/policy}, {pkg: gatekeeper/internal/progress}]
        below-context:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/mcp/**", "!**/internal/control/**",
            "!**/internal/summary/**", "!**/internal/verify/**", "!**/internal/doctor/**", "!**/internal/demo/**",
            "!**/internal/run/**", "!**/internal/policy/**", "!**/internal/progress/**", "!**/internal/advisor/**",
            "!**/internal/brief/**", "!**/internal/memory/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/advisor}, {pkg: gatekeeper/internal/brief},
            {pkg: gatekeeper/internal/memory}]
        below-parts:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/mcp/**", "!**/internal/control/**",
            "!**/internal/summary/**", "!**/internal/verify/**", "!**/internal/doctor/**", "!**/internal/demo/**",
            "!**/internal/run/**", "!**/internal/policy/**", "!**/internal/progress/**", "!**/internal/advisor/**",
            "!**/internal/brief/**", "!**/internal/memory/**", "!**/internal/plan/**", "!**/internal/checkpoint/**",
            "!**/internal/workspace/**", "!**/internal/gate/**", "!**/internal/agent/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/plan}, {pkg: gatekeeper/internal/checkpoint},
            {pkg: gatekeeper/internal/workspace}, {pkg: gatekeeper/internal/gate}, {pkg: gatekeeper/internal/agent}]
        beside-mcp:
          files: ["**/internal/mcp/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/cli}]
        beside-control:
          files: ["**/internal/control/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/summary}, {pkg: gatekeeper/internal/verify},
            {pkg: gatekeeper/internal/doctor}, {pkg: gatekeeper/internal/demo}]
        beside-summary:
          files: ["**/internal/summary/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/control}, {pkg: gatekeeper/internal/verify},
            {pkg: gatekeeper/internal/doctor}, {pkg: gatekeeper/internal/demo}]
        beside-verify:
          files: ["**/internal/verify/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/control}, {pkg: gatekeeper/internal/summary},
            {pkg: gatekeeper/internal/doctor}, {pkg: gatekeeper/internal/demo}]
        beside-doctor:
          files: ["**/internal/doctor/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/summary}, {pkg: gatekeeper/internal/verify}, {pkg: gatekeeper/internal/demo}]
        beside-demo:
          files: ["**/internal/demo/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/control}, {pkg: gatekeeper/internal/summary},
            {pkg: gatekeeper/internal/verify}, {pkg: gatekeeper/internal/doctor}]
        beside-policy:
          files: ["**/internal/policy/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/run}, {pkg: gatekeeper/internal/progress}]
        beside-progress:
          files: ["**/internal/progress/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/run}, {pkg: gatekeeper/internal/policy}]
        beside-advisor:
          files: ["**/internal/advisor/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/brief}, {pkg: gatekeeper/internal/memory}]
        beside-brief:
          files: ["**/internal/brief/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/advisor}]
        beside-memory:
          files: ["**/internal/memory/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/advisor}, {pkg: gatekeeper/internal/brief}]
        beside-plan:
          files: ["**/internal/plan/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/checkpoint}, {pkg: gatekeeper/internal/workspace},
            {pkg: gatekeeper/internal/gate}, {pkg: gatekeeper/internal/agent}]
        beside-checkpoint:
          files: ["**/internal/checkpoint/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/plan}, {pkg: gatekeeper/internal/workspace}, {pkg: gatekeeper/internal/gate},
            {pkg: gatekeeper/internal/agent}]
        beside-workspace:
          files: ["**/internal/workspace/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/plan}, {pkg: gatekeeper/internal/checkpoint},
            {pkg: gatekeeper/internal/gate}, {pkg: gatekeeper/internal/agent}]
        beside-gate:
          files: ["**/internal/gate/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/plan}, {pkg: gatekeeper/internal/checkpoint},
            {pkg: gatekeeper/internal/workspace}, {pkg: gatekeeper/internal/agent}]
        beside-agent:
          files: ["**/internal/agent/**", "!**/bench/**", "!$test"]
          deny: [{pkg: gatekeeper/internal/plan}, {pkg: gatekeeper/internal/checkpoint},
            {pkg: gatekeeper/internal/workspace}, {pkg: gatekeeper/internal/gate}]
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
        beside-text:
          files: ["**/internal/text/**", "!**/bench/**", "!$test"]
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
