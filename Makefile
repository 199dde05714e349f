# The race detector needs a C compiler. Everything else is built without one.
RACE := $(shell command -v cc >/dev/null 2>&1 && echo -race)
export CGO_ENABLED := 0

.PHONY: build run demo test test-real lint screenshot

build:
	go build -buildvcs=auto -ldflags='-s -w' -o bin/zettcode ./cmd/zettcode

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
