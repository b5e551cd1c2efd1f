version: "2"

run:
  build-tags:
    - browser
    - examples
    - shipping

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell # with no locale, so British spelling passes
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, Flush, printing and the like

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/pgrank/pgrank

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
