// Package mention finds the files and directories that "@" can point to.
package mention

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/zettcode/zettcode/internal/walk"
	"github.com/zettcode/zettcode/messages"
)

const (
	// maxPaths bounds the memory of a workspace such as a home directory.
	maxPaths = 500_000
	// A listing is fresh for this long, plus a multiple of the time it took, so that large trees are not listed without pause.
	freshFor    = 2 * time.Second
	freshFactor = 10
)

var errClosed = errors.New("the file index is closed")

// Index is a listing of a workspace, made on first use. It is safe for concurrent use.
type Index struct {
	workspace string
	hidden    func() func(realPath string) bool
	ctx       context.Context
	cancel    context.CancelFunc

	mu      sync.Mutex
	listing listing
	err     error
	staleAt time.Time
	// listed is closed when the listing in progress is done. It is nil when there is none.
	listed chan struct{}
	lister sync.WaitGroup
}

// New returns the index of a workspace. It reads nothing yet. Hidden returns the present test for paths to leave out.
func New(workspace string, hidden func() func(realPath string) bool) *Index {
	ctx, cancel := context.WithCancel(context.Background())
	return &Index{workspace: workspace, hidden: hidden, ctx: ctx, cancel: cancel}
}

// Find returns the best matches of query, at most limit of them. Only the first call waits for the
// disk: later ones answer from the last listing, and refresh a stale one in the background.
func (x *Index) Find(ctx context.Context, query string, limit int) ([]messages.Mention, error) {
	all, err := x.current(ctx)
	if err != nil {
		return nil, err
	}
	paths := all.search(strings.Trim(strings.TrimPrefix(query, "@"), `"`), limit)
	// The listing may be older than a rule.
	hidden := x.hidden()
	paths = slices.DeleteFunc(paths, func(path string) bool { return hidden(filepath.Join(x.workspace, path)) })
	mentions := make([]messages.Mention, len(paths))
	for i, path := range paths {
		mentions[i] = mentionOf(path)
	}
	return mentions, nil
}

// Close stops any listing and waits for it. Find fails from then on.
func (x *Index) Close() {
	x.mu.Lock()
	x.cancel()
	x.mu.Unlock()
	x.lister.Wait()
}

func (x *Index) current(ctx context.Context) (listing, error) {
	x.mu.Lock()
	if x.ctx.Err() != nil {
		x.mu.Unlock()
		return nil, errClosed
	}
	if x.listed == nil && !time.Now().Before(x.staleAt) {
		x.listed = make(chan struct{})
		x.lister.Go(x.refresh)
	}
	all, err, listed := x.listing, x.err, x.listed
	x.mu.Unlock()
	if all != nil || listed == nil {
		return all, err
	}
	select {
	case <-listed:
		return x.current(ctx)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (x *Index) refresh() {
	start := time.Now()
	all, err := list(x.ctx, x.workspace, x.hidden())
	if err != nil {
		err = fmt.Errorf("list the workspace: %w", err)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.listing, x.err = all, err
	x.staleAt = time.Now().Add(freshFor + freshFactor*time.Since(start))
	close(x.listed)
	x.listed = nil
}

func list(ctx context.Context, workspace string, hidden func(string) bool) (listing, error) {
	root, err := filepath.EvalSymlinks(workspace)
	if err != nil {
		return nil, err
	}
	var (
		mu    sync.Mutex
		paths []string
	)
	_, err = walk.Tree(ctx, root, func(entry walk.Entry) bool {
		if hidden(entry.Path) {
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		// The top level is always listed, however large its first directory is.
		if len(paths) >= maxPaths && depth(entry.Rel) > 0 {
			return false
		}
		paths = append(paths, entry.Rel)
		return true
	})
	if err != nil {
		return nil, err
	}
	return newListing(paths), nil
}

func mentionOf(path string) messages.Mention {
	kind := "file"
	if strings.HasSuffix(path, "/") {
		kind = "directory"
	}
	if strings.ContainsFunc(path, func(r rune) bool { return r == '"' || unicode.IsSpace(r) || unicode.IsControl(r) }) {
		path = strconv.QuoteToGraphic(path)
	}
	return messages.Mention{Token: "@" + path, Kind: kind}
}
