# The race detector needs a C compiler. It is kept blind to gRPC's logger, which protoactor
# replaces by an equal one whenever remoting starts. Without the tag, -race leaves out the tests of remoting.
RACE := $(shell command -v cc >/dev/null 2>&1 && echo -race -tags blindgrpclog -gcflags=google.golang.org/grpc/grpclog/...=-race=false)
export CGO_ENABLED := 0
# Without the tag, gRPC's tracing page links html/template, which keeps the linker from pruning 5 MB.
BUILD := -buildvcs=auto -tags grpcnotrace -ldflags='-s -w'

.PHONY: build install dist run demo test test-long test-real lint vet screenshot bench bench-race bench-go

build:
	go build $(BUILD) -o bin/zettcode ./cmd/zettcode

install:
	go install $(BUILD) ./cmd/zettcode

PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
# What the archives have besides the program. The manual links to nothing else.
SHIPPED := README.md CHANGELOG.md LICENSE docs examples internal/*/*.LICENSE

dist: build
	rm -rf dist && mkdir -p dist/zettcode/completions dist/zettcode/man
	tar -cf - $(SHIPPED) | tar -C dist/zettcode -xf -
	for shell in bash zsh fish powershell; do bin/zettcode completion $$shell > dist/zettcode/completions/zettcode.$$shell || exit; done
	go build -buildvcs=auto -tags grpcnotrace,manpages -o bin/manpages ./cmd/zettcode
	bin/manpages manpages dist/zettcode/man && rm bin/manpages
	for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; \
		GOOS=$$os GOARCH=$$arch go build $(BUILD) -trimpath -o dist/zettcode/ ./cmd/zettcode && \
		tar -C dist -czf dist/zettcode-$$os-$$arch.tar.gz zettcode && \
		rm -f dist/zettcode/zettcode dist/zettcode/zettcode.exe || exit; \
	done
	rm -r dist/zettcode
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz > SHA256SUMS

# For flags: make run ARGS='-w ~/project'
run: build
	bin/zettcode $(ARGS)

demo:
	go run ./internal/dev/demo/play

# The race detector would otherwise sleep for a second at the end of each package. `make lint` does the vetting.
test:
	GORACE=atexit_sleep_ms=0 ZETTCODE_NO_LSP=1 CGO_ENABLED=$(if $(RACE),1,0) go test -vet=off $(RACE) ./...

# The long forms of the tests that kill the program and that look for leaks.
test-long:
	go test -timeout 30m -v -run TestKillsLoseNothing ./cmd/zettcode -kills 500
	go test -timeout 30m -v -run TestKillsLeaveNoPartRunning ./cmd/zettcode -part-kills 100 -permission safe
	go test -timeout 30m -v -run TestASoak . -steps 10000 -rounds 136 -safe

# Needs the outside programs and recordings that docs/development.md lists.
test-real:
	ZETTCODE_NO_LSP=1 go test -vet=off -tags real -run '^TestReal' $$(git grep -l '^func TestReal' -- '*_test.go' | xargs -n1 dirname | sort -u | sed 's|^|./|')

lint: vet
	golangci-lint run

# Vetting compiles every library. Where the result is not used again, that takes half as long without optimisation.
vet:
	GOGC=400 GOOS=linux go vet -tags real ./...
	for os in darwin windows; do GOGC=400 GOOS=$$os go vet -tags real -gcflags='all=-N -l -dwarf=false' ./... || exit; done

# PEERS=1 installs Codex, Claude Code, pi, opencode and Crush, with npm and micromamba, and races them too. For flags: make bench-race ARGS=-h
bench: bench-race
	$(MAKE) bench-go

bench-race: build
	go run ./internal/dev/bench $(if $(filter 1,$(PEERS)),-agents all) $(ARGS)

bench-go:
	go test -run '^$$' -bench . -benchtime 200ms ./...

screenshot:
	go run ./internal/dev/screenshot
