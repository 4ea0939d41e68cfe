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
    rules:
      # These keep the deprecated names working, or check that they do. Nothing else may use one.
      - path: (deprecated\.go|probes/client/|ci/released/plumbing_linux_test\.go)
        text: SA1019
        linters: [staticcheck]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
