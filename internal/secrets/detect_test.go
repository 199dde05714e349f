package secrets

import (
	"strings"
	"testing"
)

func TestWhichVariablesAreSecrets(t *testing.T) {
	for _, variable := range []string{
		"GITHUB_TOKEN=ghp_madeup0123456789", "AWS_SECRET_ACCESS_KEY=/Jalr+madeup/K7MDENG/bPxRfiCYEXAMPLEKEY", "PGPASSWORD=hunter2!x", "DB_PASS=made-up-pass-phrase",
		"STRIPE_KEY=rk_live_madeupmadeupmadeupmadeup", "SECRET_KEY_BASE=0a1b2c3d4e5f6a7b", "npm_config__authToken=madeup-0123", "apiKey=madeupvalueofwords",
		"TOKEN_2=made-up-0123", "MYSQL_PWD=m4de-up-pw", "DEPLOY=ghp_madeup0123456789abcd", "AWS_ACCESS_KEY_ID=AKIAMADEUP0123456789", "JWT_SECRET=$2b$10$madeUp",
		"MNEMONIC=made up words that open a wallet", "TOKEN=short1", "PGPASSWORD=sunshine",
	} {
		name, value, _ := strings.Cut(variable, "=")
		set := New()
		set.AddEnvironment([]string{variable})
		if got := set.Redact(variable); got != name+"=["+name+" hidden by zettcode]" || set.HoldsKey(value) {
			t.Errorf("%s gives %s", variable, got)
		}
	}
	for _, variable := range []string{
		"PORT=3000", "NODE_ENV=production", "SSH_AUTH_SOCK=/tmp/ssh-XXa0b1c2d3e4f5g6h7/agent.4242", "GIT_AUTHOR_NAME=Some Long Name", "PASSENGER_ENV=development-0123",
		"PWD=/home/user/project", "OLDPWD=/Users/someone/project", "XAUTHORITY=/run/user/1000/.mutter-Xwaylandauth.A1B2C3", "TOKENIZERS_PARALLELISM=false",
		"MAX_TOKENS=1000000000000", "SORT_KEY=created_at_descending", "CACHE_KEY=user_profile:v2", "DB_PASSWORD=postgres", "DB_PASSWORD=password123", "TOKEN=abc",
		"API_KEY=your-api-key-here", "API_KEY=<paste it here 123>", "API_KEY=${OTHER_KEY}", "API_KEY=$OTHER_KEY_2", "SECRET=xxxxxxxxxxxxxxxx", "SECRET=change-me-in-production",
		"API_KEY=sk-xxxxxxxxxxxx", "TOKEN_FILE=secrets/token-0123456789", "GOOGLE_APPLICATION_CREDENTIALS=keys/service-0123456789.json", "PASSWORD_STORE_DIR=~/.password-store",
		"NEXT_PUBLIC_API_KEY=pk0123456789abcdefgh", "AUTH_PROVIDER=google-oauth2-123", "GIT_COMMIT=0123456789abcdef0123456789abcdef", "TOKEN_URL=https://login.invalid/oauth/token",
		"DATABASE_URL=postgres://postgres:postgres@localhost:5432/app", "AUTH_ENABLED=definitely", "KEYCLOAK_REALM=production-0123", "=C:=C:\\", "EMPTY_TOKEN=",
		"PWD=/go/src/app", "PWD=/home/user/c++/project", "PWD=/Data/work", "FEED=https://feeds.invalid:8443/people/someone@host", "DB=mysql://app:{db_secret_1}@db",
		"NEXT_PUBLIC_RPC=https://rpc.invalid/madeup0123456789ab", "TARBALL=https://files.invalid/0123456789abcdef0123.tar.gz",
	} {
		set := New()
		set.AddEnvironment([]string{variable})
		set.AddDotenv(variable)
		if got := set.Redact(variable); got != variable {
			t.Errorf("%s gives %s", variable, got)
		}
	}
}

func TestOnlyTheSecretPartsOfAValueAreHidden(t *testing.T) {
	for value, want := range map[string]string{
		"postgres://app:m4de%2Fup-pw@db/app?sslmode=require":                "postgres://app:*@db/app?sslmode=require",
		"https://api.invalid/v1?key=madeup0123456789&v=2":                   "https://api.invalid/v1?key=*&v=2",
		"https://hooks.invalid/T1/madeup0123456789ab":                       "https://hooks.invalid/T1/*",
		"Server=db;User=app;Password=m4de-up-pw;":                           "Server=db;User=app;Password=*;",
		`{"type":"service_account","token":"made-up-012345"}`:               `{"type":"service_account","token":"*"}`,
		`{"auths":{"a.invalid":{"auth":"bWFkZXVwMDEyMzQ1Njc4OQ=="}}}`:       `{"auths":{"a.invalid":{"auth":"*"}}}`,
		`{"keys":[{"eu":"madeup0123456789ab"}],"run":"0123456789abcdef01"}`: `{"keys":[{"eu":"*"}],"run":"0123456789abcdef01"}`,
		"sqlserver://db:1433;user=sa@eu;password=m4de-up-pw":                "sqlserver://db:1433;user=sa@eu;password=*",
		"Endpoint=sb://bus.invalid/;SharedAccessKey=madeup0123456789=":      "Endpoint=sb://bus.invalid/;SharedAccessKey=*",
		"host=db password='m4de-up-pw' dbname=app":                          "host=db password='*' dbname=app",
		"-Xmx1g -Ddb.password=m4de-up-pw":                                   "-Xmx1g -Ddb.password=*",
		"app:m4de-up-pw@tcp(db:3306)/app":                                   "app:*@tcp(db:3306)/app",
		"postgres://app:m4de/(up),pw@db/app":                                "postgres://app:*@db/app",
	} {
		set := New()
		set.AddEnvironment([]string{"WEBHOOK=" + value})
		if got := set.Redact(value); got != strings.ReplaceAll(want, "*", "[WEBHOOK hidden by zettcode]") {
			t.Errorf("%s gives %s", value, got)
		}
	}
}

func TestASecretIsHiddenAsJSONAShellOrAURLSpellsIt(t *testing.T) {
	set := New()
	set.AddEnvironment([]string{`PASSWORD=m4de"up$pw/1`})
	for _, spelling := range []string{`m4de\"up$pw/1`, `m4de\"up\$pw/1`, `m4de%22up%24pw%2F1`} {
		if got := set.Redact(spelling); got != "[PASSWORD hidden by zettcode]" {
			t.Errorf("%s gives %s", spelling, got)
		}
	}
}

func TestPasswordsInURLsNeedNotBeKnown(t *testing.T) {
	for text, want := range map[string]string{
		"origin https://me:hunter2@git.invalid/a.git (fetch)": "origin https://me:[URL password of me hidden by zettcode]@git.invalid/a.git (fetch)",
		`"redis://:p@ss-m4de@cache:6379"`:                     `"redis://:[URL password hidden by zettcode]@cache:6379"`,
		"https://ghp_madeup0123456789ab@git.invalid":          "https://[URL token hidden by zettcode]@git.invalid",
	} {
		if got := New().Redact(text); got != want || New().Redact(got) != want || New().RedactKnown(text) != text {
			t.Errorf("%s gives %s", text, got)
		}
	}
	for _, text := range []string{
		"ssh://git@host:22/a", "http://localhost:3000/@scope/name", "postgres://user:password@host", "postgres://%s:%s@%s", "postgres://${USER}:${DB_PASS}@db",
		`f"mysql://{user}:{password}@{host}"`, `"amqp://" + user + ":" + secret + "@host"`, "amqp://rabbit:rabbit@mq", "https://me:$password@host", "https://me:<token>@host",
		"https://me:********@host", "http://a:8080,someone@host", "https://user:%(secret)s@host",
		"uses: docker://alpine:3.19.1@sha256:0123", "jdbc:sqlserver://db:1433;user=admin@server", "|http://localhost:8080|me@host|",
	} {
		if got := New().Redact(text); got != text {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestAnApprovalHidesNothingThatAShellWouldActOn(t *testing.T) {
	set := New("made-up-key-0001")
	set.AddDotenv(`TOKEN="; rm -r src2"`)
	if got := set.RedactWords("echo made-up-key-0001; rm -r src2"); got != "echo "+Marker+"; rm -r src2" {
		t.Error(got)
	}
}
