# ARGS goes to the program that a target runs: make run ARGS='--port 7379'

# All targets compile alike, and so share what Go has cached.
export GOFLAGS += -trimpath
export CGO_ENABLED = 0

# The arguments of "go test" for just the tests in files with the build tag $(1).
files = $(shell grep -rlE '^//go:build (.* )?$(1)( |$$)' --include='*_test.go' .)
tagged = -run '^($(shell grep -hoE '^func Test\w+' $(files) | cut -c6- | paste -sd'|' -))$$' $(ARGS) $(sort $(dir $(files)))

.PHONY: build release run test test-race test-redis test-clients test-compose test-long simulate faults lint docs keep-formats bench failover

build:
	go build -o bin/holdfast ./cmd/holdfast

# Static binaries in DIST, with a file that "sha256sum -c" checks.
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
SHA256SUM = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)
release:
	rm -f "$(DIST)"/holdfast-*-* "$(DIST)"/SHA256SUMS
	for platform in $(PLATFORMS); do os=$${platform%/*} arch=$${platform#*/}; \
		GOOS=$$os GOARCH=$$arch go build -o "$(DIST)/holdfast-$$os-$$arch" ./cmd/holdfast || exit; \
	done
	cd "$(DIST)" && $(SHA256SUM) holdfast-*-* > SHA256SUMS

run: build
	bin/holdfast dev $(ARGS)

# Needs only Go.
test:
	go test $(ARGS) ./...

# Needs a C compiler too.
test-race:
	CGO_ENABLED=1 go test -race $(ARGS) ./cmd/... ./server/... ./cluster/... ./fsm/... ./core/... ./test/cluster ./test/sim

# Needs redis-server and redis-cli.
test-redis:
	go test -count=1 -tags redis $(call tagged,redis)

# Needs Debian's chromium, python3-redis, python3-limits, python3-rq, python3-celery,
# ruby-sidekiq, node-redis, nodejs, php-cli, php-redis and php-symfony-lock.
test-clients:
	cd test/clients && go test -count=1 -parallel 4 $(ARGS) .
	go test -count=1 -tags clients $(call tagged,clients)

# Needs Docker, Compose and redis-cli, on Linux. It pulls no image.
test-compose:
	go test -count=1 -tags docker -timeout 15m $(call tagged,docker)

# Needs redis-server, and a machine that does nothing else.
test-long:
	go test -count=1 -p 1 -tags redis,long -timeout 60m $(call tagged,long)

# The simulation: new seeds for DURATION, or one SEED until it fails, 50 times at most.
simulate:
	cd test/sim && go test -timeout 0 -run '^TestRandom$$' $(ARGS) \
		$(if $(SEED),-seed $(SEED) -seeds 1 -tries 50,-seed $(shell date +%s)000 -duration $(or $(DURATION),1m))

# The fault suite: short, or mixed rounds for DURATION=30m. A failure prints the
# SEED and ONLY that repeat it. More than two rounds at a time starve two cores.
faults:
	cd test/faults && go test -tags faults -timeout 0 -parallel 2 $(ARGS) \
		$(if $(ONLY),-run '^$(subst /,$$/^,$(ONLY))$$' -every-size) $(if $(SEED),-seed $(SEED)) $(if $(DURATION),-duration $(DURATION))

# Needs golangci-lint v2.
lint:
	golangci-lint run ./...
	cd test/clients && golangci-lint run ./...
	cd test/bench && golangci-lint run ./...
	go vet -tags redis,docker,long,faults,failover,clients,keep ./...
	GOOS=darwin GOARCH=arm64 go vet ./...

# Writes docs/commands.md from the command table.
docs:
	go test ./server -run TestCommandReference -update

# Writes the test data of a new version of the stored formats, and opens it.
keep-formats:
	go test -count=1 -tags keep $(call tagged,keep)
	go test ./test/formats

# Needs Linux, etcd, redis-server and redis-benchmark. ARGS=--help lists its options.
bench:
	go build -C test/bench -o ../../bin/bench .
	bin/bench $(ARGS)

# Needs Linux, root, iproute2, etcd and redis-benchmark. BENCH=. adds a node's
# return after a minute, and ten minutes of full load.
BENCH ?= Leader
failover:
	go test -tags failover -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 30m ./test/failover
