version: "2"

run:
  build-tags: [redis, docker, long, failover, faults, clients, keep]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    # Imports point down only: cmd > server > cluster > fsm > core.
    # A test may wire the layers together.
    depguard:
      rules:
        core:
          files: ["${base-path}/core/**", "!$test"]
          deny:
            - {pkg: holdfast/fsm, desc: imports point down only}
        state-machine:
          files: ["${base-path}/core/**", "${base-path}/fsm/**", "!$test"]
          deny:
            - {pkg: holdfast/cluster, desc: imports point down only}
            - {pkg: net, desc: the state machine has no network}
            - {pkg: os, desc: the state machine has no disk and no environment}
            - {pkg: syscall, desc: the state machine has no operating system}
            - {pkg: golang.org/x/sys, desc: the state machine has no operating system}
            - {pkg: crypto/rand, desc: replicas must agree; use the entry's seed}
            - {pkg: hash/maphash, desc: its hashes differ between processes}
            - {pkg: math/rand$, desc: use math/rand/v2 with the entry's seed}
        below-server:
          files: ["${base-path}/core/**", "${base-path}/fsm/**", "${base-path}/cluster/**", "!$test"]
          deny:
            - {pkg: holdfast/server, desc: imports point down only}
        no-raft:
          files: ["${base-path}/core/**", "${base-path}/server/**", "!$test"]
          deny:
            - {pkg: github.com/hashicorp/raft, desc: Raft is the cluster's business}
        product:
          files: ["!${base-path}/test/**", "!$test"]
          deny:
            - {pkg: holdfast/test, desc: test helpers stay out of the product}

    # These apply to core and fsm only: see the exclusions.
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: replicas must agree; use the entry's time
        - pattern: ^rand\.(N|Int|IntN|Int32N?|Int64N?|Uint|UintN|Uint32N?|Uint64N?|Float32|Float64|NormFloat64|ExpFloat64|Perm|Shuffle)$
          pkg: ^math/rand
          msg: replicas must agree; use the entry's seed

    errcheck:
      exclude-functions:
        - (net.Conn).SetDeadline
        - (net.Conn).SetReadDeadline
        - (net.Conn).SetWriteDeadline

    gocritic:
      disabled-checks: [ifElseChain]

    nolintlint:
      require-explanation: true
      require-specific: true

    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,*testing.B,testing.TB"}]
        - name: dot-imports
        - name: error-return
        - name: errorf
        - name: file-length-limit
          arguments: [{max: 500}]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming

    staticcheck:
      # ST1005: many errors are replies, and have Redis's exact text.
      checks: [all, -ST1000, -ST1005, -ST1020, -ST1021, -ST1022, -QF1001, -QF1008]

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^(core|fsm)/
      - linters: [forbidigo]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [holdfast]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
