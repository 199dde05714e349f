version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gochecksumtype
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    errcheck:
      # Their only error is that the request has ended, which its event says too.
      exclude-functions:
        - (github.com/zettcode/zettcode/messages.ApprovalRequested).Answer
        - (github.com/zettcode/zettcode/messages.QuestionAsked).Answer
    gochecksumtype:
      default-signifies-exhaustive: false
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # In lax mode a package may import anything that is not denied, and the longer prefix wins.
      rules:
        protoactor:
          list-mode: lax
          files: ["!**/actors/**"]
          deny:
            - { pkg: github.com/asynkron/protoactor-go, desc: only the actors know the actor library }
        messages:
          list-mode: strict
          files: ["**/messages/*.go", "!$test"]
          allow: [$gostd, github.com/zettcode/zettcode/internal/plain]
        config:
          list-mode: lax
          files: ["**/config/*.go", "!$test"]
          deny: &ours
            - { pkg: github.com/zettcode/zettcode, desc: see the import directions in docs/architecture.md }
          allow:
            - github.com/zettcode/zettcode/messages
            - github.com/zettcode/zettcode/internal/plain
            - github.com/zettcode/zettcode/internal/secrets
            - github.com/zettcode/zettcode/internal/logging
            - github.com/zettcode/zettcode/internal/safefile
            - github.com/zettcode/zettcode/internal/filelock
            - github.com/zettcode/zettcode/internal/tomldoc
            - github.com/zettcode/zettcode/internal/rules
            - github.com/zettcode/zettcode/internal/catalog
        catalog:
          list-mode: lax
          files: ["**/internal/catalog/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/zettcode/zettcode/messages
            - github.com/zettcode/zettcode/internal/plain
            - github.com/zettcode/zettcode/internal/safefile
        git:
          list-mode: lax
          files: ["**/internal/git/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/zettcode/zettcode/messages
            - github.com/zettcode/zettcode/internal/diff
            - github.com/zettcode/zettcode/internal/filelock
            - github.com/zettcode/zettcode/internal/gitrepo
            - github.com/zettcode/zettcode/internal/plain
            - github.com/zettcode/zettcode/internal/safefile
        review:
          list-mode: lax
          files: ["**/internal/review/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/zettcode/zettcode/messages
            - github.com/zettcode/zettcode/internal/diff
            - github.com/zettcode/zettcode/internal/plain
            - github.com/zettcode/zettcode/internal/secrets
        providers:
          list-mode: lax
          files: ["**/providers/**", "!$test"]
          deny: *ours
          allow:
            - github.com/zettcode/zettcode/messages
            - github.com/zettcode/zettcode/config
            - github.com/zettcode/zettcode/providers
            - github.com/zettcode/zettcode/internal/catalog
            - github.com/zettcode/zettcode/internal/plain
            - github.com/zettcode/zettcode/internal/secrets
            - github.com/zettcode/zettcode/internal/logging
            - github.com/zettcode/zettcode/internal/images
            - github.com/zettcode/zettcode/internal/tokens
        sandbox:
          list-mode: lax
          files: ["**/sandbox/**", "!$test"]
          deny: *ours
          allow:
            - github.com/zettcode/zettcode/messages
            - github.com/zettcode/zettcode/internal/chans
            - github.com/zettcode/zettcode/sandbox
            - github.com/zettcode/zettcode/internal/bash
            - github.com/zettcode/zettcode/internal/egress
            - github.com/zettcode/zettcode/internal/plain
            - github.com/zettcode/zettcode/internal/gitrepo
            - github.com/zettcode/zettcode/internal/secrets
            - github.com/zettcode/zettcode/internal/logging
            - github.com/zettcode/zettcode/internal/safefile
        tools:
          list-mode: lax
          files: ["**/tools/**", "!$test"]
          deny: *ours
          allow:
            - github.com/zettcode/zettcode/messages
            - github.com/zettcode/zettcode/sandbox
            - github.com/zettcode/zettcode/tools
            - github.com/zettcode/zettcode/internal/plain
            - github.com/zettcode/zettcode/internal/secrets
            - github.com/zettcode/zettcode/internal/logging
            - github.com/zettcode/zettcode/internal/images
            - github.com/zettcode/zettcode/internal/safefile
            - github.com/zettcode/zettcode/internal/egress
            - github.com/zettcode/zettcode/internal/fetch
            - github.com/zettcode/zettcode/internal/alias
            - github.com/zettcode/zettcode/internal/bash
            - github.com/zettcode/zettcode/internal/excerpt
            - github.com/zettcode/zettcode/internal/walk
            - github.com/zettcode/zettcode/internal/notebook
            - github.com/zettcode/zettcode/internal/textfile
            - github.com/zettcode/zettcode/internal/textedit
            - github.com/zettcode/zettcode/internal/grep
            - github.com/zettcode/zettcode/internal/toolargs
            - github.com/zettcode/zettcode/internal/patch
            - github.com/zettcode/zettcode/internal/diff
        plugins:
          list-mode: lax
          files: ["**/plugins/**", "!$test"]
          deny: *ours
          allow:
            - github.com/zettcode/zettcode/messages
            - github.com/zettcode/zettcode/internal/chans
            - github.com/zettcode/zettcode/config
            - github.com/zettcode/zettcode/sandbox
            - github.com/zettcode/zettcode/tools
            - github.com/zettcode/zettcode/plugins
            - github.com/zettcode/zettcode/internal/alias
            - github.com/zettcode/zettcode/internal/bash
            - github.com/zettcode/zettcode/internal/plain
            - github.com/zettcode/zettcode/internal/secrets
            - github.com/zettcode/zettcode/internal/logging
            - github.com/zettcode/zettcode/internal/images
            - github.com/zettcode/zettcode/internal/gitrepo
            - github.com/zettcode/zettcode/internal/safefile
            - github.com/zettcode/zettcode/internal/tomldoc
            - github.com/zettcode/zettcode/internal/jsondoc
            - github.com/zettcode/zettcode/internal/project
            - github.com/zettcode/zettcode/internal/rules
            - github.com/zettcode/zettcode/internal/credentials
            - github.com/zettcode/zettcode/internal/oauth
            - github.com/zettcode/zettcode/internal/egress
            - github.com/zettcode/zettcode/internal/filelock
            - github.com/zettcode/zettcode/internal/jsondoc
        turn:
          list-mode: lax
          files: ["**/internal/turn/*.go", "!$test"]
          deny:
            - { pkg: github.com/zettcode/zettcode, desc: the state machine knows only values }
            - { pkg: context, desc: the state machine is pure }
            - { pkg: os, desc: the state machine is pure }
            - { pkg: sync, desc: the state machine is pure }
            - { pkg: time, desc: the state machine is pure }
          allow:
            - github.com/zettcode/zettcode/messages
            - github.com/zettcode/zettcode/internal/plain
            - github.com/zettcode/zettcode/internal/secrets
            - github.com/zettcode/zettcode/internal/logging
        permission:
          list-mode: lax
          files: ["**/internal/permission/*.go", "!**/*facts.go", "!$test"]
          deny:
            - { pkg: github.com/zettcode/zettcode, desc: only facts.go looks at the machine }
            - { pkg: os, desc: only facts.go looks at the machine }
          allow:
            - github.com/zettcode/zettcode/internal/plain
            - github.com/zettcode/zettcode/internal/rules
            - github.com/zettcode/zettcode/sandbox
            - github.com/zettcode/zettcode/messages
        actors:
          list-mode: lax
          files: ["**/actors/**", "!$test"]
          deny:
            - { pkg: github.com/zettcode/zettcode$, desc: the SDK wires the actors together }
            - { pkg: github.com/zettcode/zettcode/internal/agent, desc: requests come to the actors ready-made }
            - { pkg: github.com/zettcode/zettcode/internal/settings, desc: requests come to the actors ready-made }
            - { pkg: github.com/zettcode/zettcode/plugins/registry, desc: requests come to the actors ready-made }
            - { pkg: github.com/zettcode/zettcode/view, desc: the view is a client of the SDK }
        clients:
          list-mode: lax
          files: ["**/view/**", "**/cmd/**", "**/internal/acp/**", "!$test"]
          deny:
            - { pkg: github.com/zettcode/zettcode/actors, desc: front ends use only the SDK }
            - { pkg: github.com/zettcode/zettcode/providers, desc: front ends use only the SDK }
            - { pkg: github.com/zettcode/zettcode/sandbox, desc: front ends use only the SDK }
            - { pkg: github.com/zettcode/zettcode/tools, desc: front ends use only the SDK }
            - { pkg: github.com/zettcode/zettcode/internal/store, desc: front ends use only the SDK }
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests join a few short strings, which reads better with +=.
      - { path: _test\.go, text: stringsbuilder }

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  build-tags: [real, manpages]
  allow-parallel-runners: true
