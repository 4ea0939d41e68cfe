version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, ginkgolinter, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: [golang.org/x/sys/unix.Close]
    misspell:
      ignore-rules: [rela] # a kind of relocation in ELF
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: unused-parameter
        - name: indent-error-flow
        - name: var-naming
    staticcheck:
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
        - github.com/racewindow/racewindow/harness/matchers
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
