version: "2"
run:
  build-tags: [integration, soak]
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      # Writes and syncs are checked; these only release what was read, or print.
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (*os.File).Close
        - (*os.Root).Close
        - os.RemoveAll
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocritic:
      disabled-checks: [ifElseChain]
    # Who may import whom: see docs/architecture.md. Tests may import anything.
    depguard:
      rules:
        lang:
          list-mode: lax
          files: ["${config-path}/internal/lang/**", "!$test"]
          allow: [penstock/internal/lang]
          deny: [{pkg: penstock/, desc: the small languages import only each other}]
        component:
          list-mode: lax
          files: ["${config-path}/component/**", "!$test"]
          allow: [penstock/component, penstock/internal/lang]
          deny: [{pkg: penstock/, desc: component imports only internal/lang}]
        records:
          list-mode: lax
          files: ["${config-path}/records/**", "!$test"]
          allow: [penstock/component, penstock/records, penstock/internal/lang]
          deny: [{pkg: penstock/, desc: records imports only component and internal/lang}]
        sqlproc:
          list-mode: lax
          files: ["${config-path}/sqlproc/**", "!$test"]
          allow: [penstock/component, penstock/records, penstock/sqlproc, penstock/internal/lang]
          deny: [{pkg: penstock/, desc: built-in components use only the public API}]
        processors:
          list-mode: lax
          files: ["${config-path}/processors/**", "!$test"]
          allow: [penstock/component, penstock/records, penstock/processors, penstock/internal/lang]
          deny: [{pkg: penstock/, desc: built-in components use only the public API}]
        connectors:
          list-mode: lax
          files: ["${config-path}/connectors/**", "!$test"]
          allow: [penstock/component, penstock/records, penstock/connectors, penstock/internal/lang]
          deny: [{pkg: penstock/, desc: built-in components use only the public API}]
        repo:
          list-mode: lax
          files: ["${config-path}/repo/**", "!$test"]
          allow: [penstock/component, penstock/repo, penstock/internal/lang]
          deny: [{pkg: penstock/, desc: repo imports only component and internal/lang}]
        server:
          files: ["${config-path}/internal/**", "!${config-path}/internal/server/**", "!${config-path}/internal/reference/**", "!$test"]
          deny: [{pkg: penstock/internal/server/, desc: only the command line sees the server}, {pkg: penstock/internal/server$, desc: only the command line sees the server}]
        internal:
          files: ["${config-path}/internal/**", "!$test"]
          deny: [{pkg: penstock/cmd, desc: nothing imports the command line}]
  exclusions:
    rules:
      - {path: _test\.go, linters: [errcheck], source: 'defer .*Close\(\)'}
formatters:
  enable: [gofmt]
