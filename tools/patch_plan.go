package tools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/patch"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/textedit"
	"github.com/zettcode/zettcode/internal/textfile"
	"github.com/zettcode/zettcode/messages"
)

// maxPatchBytes bounds the files of one patch, which are all in memory at once.
const maxPatchBytes = 4 * textfile.MaxBytes

// patchPlan works out all that a patch does before anything is written.
type patchPlan struct {
	env *Env
	// files are as the steps so far leave them, by their paths without symlinks.
	files map[string]*plannedFile
	// found are the files that were read from the disk.
	found []fs.FileInfo
	bytes int
	// vacated are the paths that the patch deletes or moves away. The disk cannot yet tell what lies under them.
	vacated []string

	steps   []patchStep
	changes []fileChange
	report  []string
}

type plannedFile struct {
	document
	// notText is why the file can only be moved or deleted.
	notText error
	// known means that the model knows all of the text.
	known bool
	// discarded means that the patch has deleted the text, which an added file of the same name replaces.
	discarded bool
}

type patchStep struct {
	file toolPath
	do   func(*safefile.Transaction) error
}

func applyPatch(ctx context.Context, env *Env, files []filePatch) (Result, error) {
	var resolved []string
	for _, file := range files {
		resolved = append(resolved, safefile.RealPath(file.from.path), safefile.RealPath(file.to.path))
	}
	defer safefile.Lock(resolved...)()
	plan := &patchPlan{env: env, files: map[string]*plannedFile{}}
	if err := plan.addAll(ctx, files); err != nil {
		return Result{}, err
	}
	result := Result{Text: strings.Join(plan.report, "\n")}
	if !env.dryRun { // What a model writes is shown to the user who approves it.
		if err := plan.commit(ctx); err != nil {
			return Result{}, err
		}
		result.Seen = plan.noteWritten()
	}
	result.Display = describeChanges(env, plan.changes)
	for _, file := range files {
		result, _ = file.from.noteLookalike(result, nil)
	}
	return result, nil
}

// noteWritten hides the secrets that the files now have, and records the content that the model knows.
func (p *patchPlan) noteWritten() (seen []messages.FileStamp) {
	for _, file := range p.files {
		file.noteSecrets(p.env, file.text)
		if file.known && file.missing == nil && file.notText == nil {
			seen = append(seen, p.env.Seen.record(file.stamp)...)
		}
	}
	return seen
}

// addAll goes on after a failure, so that the model can mend several at once.
func (p *patchPlan) addAll(ctx context.Context, files []filePatch) error {
	var failures []error
	failed := map[toolPath]bool{}
	for i, file := range files {
		var err error
		switch {
		case failed[file.from]:
			continue
		case file.Op == patch.Add:
			err = p.add(file)
		case file.Op == patch.Delete:
			err = p.delete(file.from, slices.ContainsFunc(files[i+1:min(i+2, len(files))], func(next filePatch) bool {
				return next.Op == patch.Add && next.from.path == file.from.path
			}))
		default:
			err = p.update(ctx, file)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures, failed[file.from], failed[file.to] = append(failures, err), true, true
		}
	}
	switch {
	case len(failures) > 0:
		return fmt.Errorf("nothing was written, so send the whole patch again.\n%w", textedit.FirstFew(failures))
	case len(p.steps) == 0:
		return errors.New("nothing was written: the patch leaves the files as they are. Mark the lines to change with - and +")
	}
	return nil
}

// open returns the file that a path leads to.
func (p *patchPlan) open(path toolPath) (*plannedFile, error) {
	if file := p.files[safefile.RealParent(path.path)]; file != nil {
		return file, nil
	}
	if slices.ContainsFunc(p.vacated, func(old string) bool { return strings.HasPrefix(path.path, old+string(filepath.Separator)) }) {
		return nil, fmt.Errorf("%s lies under a file or symlink that the patch removes: send two patches", path.name)
	}
	resolved, err := safefile.Resolve(path.path)
	if file := p.files[resolved]; file != nil || err != nil {
		return file, err
	}
	file := &plannedFile{document: document{toolPath: path, resolved: resolved}}
	file.notText = file.read(p.env)
	if info, err := os.Stat(resolved); err == nil {
		switch {
		case !info.Mode().IsRegular():
			return nil, file.notText
		case slices.ContainsFunc(p.found, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
			return nil, fmt.Errorf("%s is another name of a file that the patch already has: use one name for it, or rename it with a shell command", path.name)
		}
		p.found = append(p.found, info)
	} else if file.notText != nil {
		return nil, file.notText
	}
	if file.notText != nil {
		file.text = ""
	}
	p.bytes += len(file.text)
	if p.bytes > maxPatchBytes {
		return nil, fmt.Errorf("with %s, the patch's files are larger than %d MB: send several patches", path.name, maxPatchBytes>>20)
	}
	file.known, _ = p.env.Seen.knows(file.stamp)
	p.files[resolved] = file
	return file, nil
}

// replaceable refuses to lose content that the model has not seen, as write_file does.
func (f *plannedFile) replaceable() error {
	seen := f.notText == nil && (f.known || f.text == "")
	if f.missing == nil && !f.discarded && !seen {
		return fmt.Errorf("%s exists, and you have not read all of it or it has changed since. Update it, or to discard its content put *** Delete File: %[1]s first", f.name)
	}
	return nil
}

func (p *patchPlan) add(change filePatch) error {
	file, err := p.open(change.to)
	if err != nil {
		return err
	}
	text, note := file.keepFormat(string(change.Content))
	if file.missing == nil && file.notText == nil && text == file.masked.Text {
		p.report = append(p.report, change.to.name+" already has this content.")
		return nil
	}
	if err := file.replaceable(); err != nil {
		return err
	}
	if err := textedit.RefuseArtifacts(change.to.name, file.masked.Text, text); err != nil {
		return fmt.Errorf("%s: the new text %w%s", change.to.name, err, textedit.InsistForPatch)
	}
	verb := "Replaced"
	if file.missing != nil {
		verb = "Created"
	}
	p.report = append(p.report, fmt.Sprintf("%s %s (%s).%s", verb, change.to.name, plain.Count(plain.CountLines(text), "line"), note))
	file.known, file.discarded = true, false
	return p.write(file, text, fileChange{name: change.to.name, created: file.missing != nil})
}

// write plans a file's new text, which may have the markers of its secrets.
func (p *patchPlan) write(file *plannedFile, masked string, change fileChange) error {
	text, err := file.restore(masked)
	if err != nil {
		return fmt.Errorf("%s: %w", change.name, err)
	}
	change.before, change.after = file.text, text
	p.changes = append(p.changes, change)
	write := (*safefile.Transaction).Replace
	if file.missing != nil {
		write = (*safefile.Transaction).Create
	} else if text == file.text {
		return nil
	}
	data, err := file.encode(text)
	if err != nil {
		return fmt.Errorf("%s: %w", change.name, err)
	}
	path := file.resolved
	file.stamp = stampOf(path, sha256.Sum256(data))
	p.steps = append(p.steps, patchStep{file.toolPath, func(t *safefile.Transaction) error { return write(t, path, data) }})
	file.text, file.masked, file.missing = text, p.env.Secrets.Mask(text), nil
	return nil
}

// delete removes a symlink itself. A text file that is added again at once is replaced instead, and so keeps its mode and format.
func (p *patchPlan) delete(path toolPath, addedAgain bool) error {
	change := fileChange{name: path.name, deleted: true}
	if !p.isSymlink(path) {
		file, err := p.open(path)
		switch {
		case err != nil:
			return err
		case file.missing != nil:
			return file.missing
		case addedAgain && file.notText == nil:
			file.discarded = true
			return nil
		}
		change.before = file.text
	}
	p.remove(path)
	p.changes, p.report = append(p.changes, change), append(p.report, "Deleted "+path.name+".")
	return nil
}

func (p *patchPlan) isSymlink(path toolPath) bool {
	info, err := os.Lstat(path.path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0 && p.files[safefile.RealParent(path.path)] == nil
}

func (p *patchPlan) remove(path toolPath) {
	own := safefile.RealParent(path.path)
	p.steps = append(p.steps, patchStep{path, func(t *safefile.Transaction) error { return t.Remove(own) }})
	p.vacate(path)
}

func (p *patchPlan) vacate(path toolPath) {
	missing := fmt.Errorf("%s %w, since the patch has moved or deleted it", path.name, errMissing)
	file := &plannedFile{document: document{toolPath: path, resolved: safefile.RealParent(path.path), missing: missing}}
	file.openCells()
	p.files[file.resolved], p.vacated = file, append(p.vacated, path.path)
}

func (p *patchPlan) update(ctx context.Context, change filePatch) error {
	file, err := p.open(change.from)
	switch {
	case err != nil:
		return err
	case file.missing != nil:
		return file.missing
	case file.notText != nil && len(change.Hunks) > 0:
		return file.notText
	}
	text, outcome, err := file.editable(p.env).ApplyHunks(ctx, change.Hunks)
	if err != nil {
		return err
	}
	shown := fileChange{name: change.to.name}
	switch {
	case change.moves():
		if err := p.move(file, change); err != nil {
			return err
		}
		shown.movedFrom = change.from.name
		p.report = append(p.report, fmt.Sprintf("Moved %s to %s.", change.from.name, change.to.name))
	case text == file.masked.Text:
		p.report = append(p.report, change.to.name+" is unchanged.")
		return nil
	}
	if text != file.masked.Text {
		p.report = append(p.report, "Edited "+change.to.name+" "+outcome)
	}
	return p.write(file, text, shown)
}

// move renames the file, which keeps all its attributes.
func (p *patchPlan) move(file *plannedFile, change filePatch) error {
	if p.isSymlink(change.from) || p.isSymlink(change.to) {
		return fmt.Errorf("%s or %s is a symlink: move it with a shell command", change.from.name, change.to.name)
	}
	target, err := p.open(change.to)
	switch {
	case err != nil:
		return err
	case target == file:
		return fmt.Errorf("%s and %s are the same file: leave out the move", change.from.name, change.to.name)
	case target.missing == nil:
		if err := target.replaceable(); err != nil {
			return err
		}
		p.changes = append(p.changes, fileChange{name: change.to.name, deleted: true, before: target.text})
		p.remove(change.to)
	}
	from, to := file.resolved, target.resolved
	p.steps = append(p.steps, patchStep{change.to, func(t *safefile.Transaction) error { return t.Rename(from, to) }})
	p.vacate(change.from)
	file.toolPath, file.resolved, file.stamp.Path, p.files[to] = change.to, to, to, file
	return nil
}

// commit carries out the steps, and takes them back after a failure or a cancel.
func (p *patchPlan) commit(ctx context.Context) error {
	var transaction safefile.Transaction
	for _, step := range p.steps {
		err := ctx.Err()
		if err == nil {
			err = step.do(&transaction)
		}
		if err == nil {
			continue
		}
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err
		}
		if stuck := transaction.Rollback(); stuck != nil {
			return fmt.Errorf("could not change %s: %s. These earlier changes could not be taken back, so check the files: %w", step.file.name, err.Error(), stuck)
		}
		return fmt.Errorf("nothing was written: could not change %s: %w", step.file.name, err)
	}
	transaction.Commit()
	return nil
}
