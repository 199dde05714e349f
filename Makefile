# The race detector needs a C compiler. It is kept blind to gRPC's logger, which protoactor
# replaces by an equal one whenever remoting starts. Without the tag, -race leaves out the tests of remoting.
RACE := $(shell command -v cc >/dev/null 2>&1 && echo -race -tags blindgrpclog -gcflags=google.golang.org/grpc/grpclog/...=-race=false)
export CGO_ENABLED := 0
# Without the tag, gRPC's tracing page links html/template, which keeps the linker from pruning 5 MB.
BUILD := -buildvcs=auto -tags grpcnotrace -ldflags='-s -w'

.PHONY: build run demo test test-real lint screenshot

build:
	go build $(BUILD) -o bin/zettcode ./cmd/zettcode

# For flags: make run ARGS='-w ~/project'
run: build
	bin/zettcode $(ARGS)

demo:
	go run ./internal/demo/play

test:
	CGO_ENABLED=$(if $(RACE),1,0) go test $(RACE) ./...

# Needs the outside programs and recordings that docs/development.md lists.
test-real:
	go test -tags real -run '^TestReal' $$(git grep -l '^func TestReal' -- '*_test.go' | xargs -n1 dirname | sort -u | sed 's|^|./|')

lint:
	golangci-lint run
	for os in linux darwin windows; do GOOS=$$os go vet -tags real ./... || exit; done

screenshot:
	go run ./internal/screenshot
