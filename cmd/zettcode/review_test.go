//go:build unix

package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestReviewExitsByItsFindings(t *testing.T) {
	u := newUser(t)
	u.script()
	u.command("review").expect(1, "not in a git repository")
	u.commit("a.py", "x = 1\n")
	found := scripted.Say(`{"summary":"One flaw.","findings":[{"severity":"medium","path":"a.py","line":1,"title":"Wrong","body":"Because."}]}`)
	found.Usage = messages.Usage{InputTokens: 900, OutputTokens: 100}
	prose := scripted.Say("Looks good.")
	u.script(found, found, found, prose, prose, prose, prose)
	u.command("review").expect(0, "nothing to review")
	u.command("review", "--json").expect(0, `"findings": []`)
	u.command("review", "--commit", "HEAD").expect(0, "1 finding (medium).", "a.py:1: medium: Wrong\n  Because.")
	u.command("sessions").expect(0, "Review of the commit HEAD")
	u.command("review", "--commit", "HEAD", "--fail-on", "never").expect(0)

	var review messages.Review
	u.check(json.Unmarshal([]byte(u.command("review", "--commit", "HEAD", "--json", "--fail-on", "medium").expect(3, "1 finding of severity medium or worse")), &review))
	if len(review.Findings) != 1 || review.Findings[0].Location() != "a.py:1" || review.Usage.TotalTokens() == 0 {
		t.Errorf("%+v", review)
	}
	if stdout := u.command("review", "--commit", "HEAD").expect(1, "the review lacks 1 of 1 part"); stdout != "" {
		t.Errorf("a review that failed printed %q", stdout)
	}
	u.commit("go.sum", "1\n")
	if stdout := u.command("review", "--commit", "HEAD").expect(0); stdout != "There is nothing to review.\n\nNot reviewed: go.sum (lock file)\n" {
		t.Errorf("a review of a lock file printed %q", stdout)
	}
	u.commit("go.sum", strings.Repeat("x", diff.MaxFile+1))
	u.command("review", "--commit", "HEAD").expect(0, "go.sum (lock file)")
	u.commit(".env", "DEBUG=1\n")
	if stdout := u.command("review", "--commit", "HEAD").expect(1, "nothing was reviewed"); stdout != "No change could be reviewed.\n\nNot reviewed: .env (may hold secrets)\n" {
		t.Errorf("a review that skipped everything printed %q", stdout)
	}
	u.command("review", "--base", "nope", "--json").expect(2, `"error": "There is no branch or commit \"nope\"`)
	u.command("review", "--base", "").expect(2, "need a name")
	u.command("review", "--base", "main", "--commit", "HEAD").expect(2)
	u.command("review", "--fail-on", "hihg").expect(2, "Did you mean high?")
}
