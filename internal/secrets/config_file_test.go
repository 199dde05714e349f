//go:build unix

package secrets

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// repository returns a new one that ignores the patterns.
func repository(t *testing.T, ignored string) string {
	dir := t.TempDir()
	put(t, filepath.Join(dir, ".gitignore"), ignored)
	git(t, dir, "init")
	return dir
}

func git(t *testing.T, dir string, args ...string) {
	if output, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func TestEachFormOfAConfigFileIsRead(t *testing.T) {
	t.Parallel()
	dir := repository(t, "*\n")
	// A ~ stands on both sides of each secret.
	for name, marked := range map[string]string{
		"database.yml": "dev:\n  host: db.internal.invalid\n  password: ~made up,#1~ # a note\n  # password: '~made-up''02~'\n  url: https://auth.invalid:8443/realms/app12345\n" +
			"ci: {user: builder-bot, password: ~made-up-03~, pool: 5}\nprod:\n  password: <%= ENV['DB_PASSWORD'] %>\n  secret_key_base: >-\n    ~made-up-0004~\n" +
			"test:\n  username: made-up-project\n  password: made-up-project\n  checksum: 0123456789abcdef0123\n  build: 0123456789abcdef0124\n",
		"compose.override.yaml": "env:\n  - DB_PASSWORD=~made-up-05~\n  - \"API_TOKEN=~made-up-06~\"\n  - name: SMTP_PASSWORD\n    value: ~made-up-07~\n",
		"secrets.toml":          "algolia = \"~0123456789abcdef0125~\"\n[db]\nlogin = { user = \"application\", password = \"~made\\\"up-08~\" }\n",
		"local.settings.json":   `{"IsEncrypted":false,"Values":{"Runtime":"dotnet-isolated","Sql":"Server=db;Password=~made-up-09~;Timeout=30","ApiKey":"~made-up-10~"}}`,
		"terraform.tfvars":      "region      = \"eu-central-1\"\ndb_password = \"~made-up-11~\"\n",
		".npmrc":                "registry=https://npm.invalid:4873/\n//npm.invalid:4873/:_authToken=~made-up-12~\n",
		"app.properties":        "spring.datasource.password=~made-up-13~\nspring.datasource.url=jdbc:postgresql://db/app\n",
		"Web.CONFIG":            "<add key=\"SmtpPassword\" value=\"~made-up-14~\"/>\n<server><id>releases</id><password>~made-up-15~</password></server>\n",
		"wp-config.php":         "define( 'DB_PASSWORD', '~made-up-16~' );\n$c = ['password' => '~made-up-17~', 'token' => $request->token()];\n",
		"local_settings.py":     "SECRET_KEY = '~made-up-18~'\nAPI_TOKEN = read_token(1234)\nFIELDS = ['password', 'confirmation_field']\n",
		"Keys.plist":            "<key>CFBundleDevelopmentRegion</key><true/>\n<key>API_KEY</key>\n<string>~made-up-20~</string>\n",
		"master.key":            "~0123456789abcdef0126~\n",
		"db_password.txt":       "~made-up-19~",
	} {
		for _, newline := range []string{"\n", "\r\n", "\r"} {
			parts := strings.Split(strings.ReplaceAll(marked, "\n", newline), "~")
			text, set := strings.Join(parts, ""), New()
			for i := 1; i < len(parts); i += 2 {
				parts[i] = "~"
			}
			set.AddFileText(filepath.Join(dir, name), text)
			masked := set.Mask(text)
			got := masked.Text
			for marker := FirstMarker(got); marker != ""; marker = FirstMarker(got) {
				got = strings.Replace(got, marker, "~", 1)
			}
			if got != strings.Join(parts, "") {
				t.Errorf("%s gives:\n%s", name, masked.Text)
			}
			if back, err := masked.Restore(masked.Text); back != text {
				t.Errorf("%s comes back as %q, %v", name, back, err)
			}
		}
	}
}

func TestSourceTextInAnIgnoredFileIsNotMasked(t *testing.T) {
	t.Parallel()
	dir := repository(t, "*\n")
	for hidden, fields := range map[bool][]string{
		false: {"authToken=Authorization", "TOKEN=access_token", "password=Password is required", "password=currentPassword", "existingSecret=s3-credentials",
			"secret=kubernetes.io/tls", "jsonwebtoken=^9.0.0-beta.1", "pad_token=[unused0]"},
		true: {"password=correct-horse-battery", "password=1.made-up", "password=Made!upPassword", "token=qZkXwLmRtVbqZkXwLmRtVb", "secret=made-up-7", "url=db://app:madeupofletters@db"},
	} {
		for _, field := range fields {
			name, value, _ := strings.Cut(field, "=")
			for _, file := range []string{"values.yaml", "lib/credentials.js"} {
				set := New()
				set.AddFileText(filepath.Join(dir, file), name+": '"+value+"'\n")
				if got := set.Len() > 0; got != hidden {
					t.Errorf("%s in %s: want hidden to be %v", field, file, hidden)
				}
			}
		}
	}
}

func TestOnlyPrivateConfigFilesAreMasked(t *testing.T) {
	t.Parallel()
	const text = "password: 'made-up-0123'\n"
	dir, plainDir := repository(t, "/config/*.yml\n.vscode/\nnode_modules\ndist\n*.js\n"), t.TempDir()
	for _, name := range []string{"config/forced.yml", "k8s/secrets.yaml"} {
		put(t, filepath.Join(dir, name), text)
		git(t, dir, "add", "-f", name)
	}
	for _, c := range []struct {
		dir, names string
		hidden     bool
	}{
		{dir, "config/mail.yml .vscode/launch.json config.js new/secrets.toml", true},
		{dir, "config/forced.yml k8s/secrets.yaml fixtures/users.yml config/mail.example.yml node_modules/a/secrets.json dist/en.json login.js secrets.py", false},
		{plainDir, "config/database.yml .npmrc terraform.tfvars local.settings.json", true},
		{plainDir, "compose.yml settings.py", false},
	} {
		for name := range strings.FieldsSeq(c.names) {
			set := New()
			set.AddFileText(filepath.Join(c.dir, name), text)
			if set.FoundIn(text) != c.hidden {
				t.Errorf("%s: want hidden to be %v", name, c.hidden)
			}
		}
	}
}

func TestACommandsConfigFilesAreFound(t *testing.T) {
	t.Parallel()
	const line = "password: made-up-0123\n"
	dir := repository(t, "mail.yml\n")
	put(t, filepath.Join(dir, "a", ".b", "mail.yml"), line)
	for how, find := range map[string]func(*Files){
		"named":      func(d *Files) { d.RefreshFor(dir, "cd a && cat .b/mail.yml", "") },
		"by a glob":  func(d *Files) { d.RefreshFor(dir, "cat a/.b/*", "") },
		"by grep":    func(d *Files) { d.RefreshFor(dir, "grep -rn pass", "a/.b/mail.yml:1:"+line) },
		"discovered": func(d *Files) { d.Discover(dir) },
	} {
		set := New()
		find(set.Files())
		if !set.FoundIn(line) {
			t.Errorf("%s, it is missed", how)
		}
	}
}

// A key on a line of its own is found, whatever stands around it.
func FuzzConfig(f *testing.F) {
	f.Add("a: {b: 'c''', d: \"e\\\"\"}\nname: x\nf: |", "<g>h</g>\n'i' => 'j")
	f.Fuzz(func(t *testing.T, before, after string) {
		const key = "q7Zk2Xw9Lm4Rt8Vb"
		for _, name := range []string{"a.yml", "config.py"} {
			set := New()
			set.addNamed(configSecrets(name, before+"\napi_key: '"+key+"'\n"+after))
			if strings.Contains(set.Redact("it is "+key+" now"), key) {
				t.Errorf("%s shows the key", name)
			}
		}
	})
}

func TestTheMiddleOfAKeyFileIsMasked(t *testing.T) {
	t.Parallel()
	const line = "MadeUpLineOfAKey0123456789abcdefghijklmnopqrstuvwxyz"
	for _, name := range []string{"server.pem", "tls.key", "id_ed25519"} {
		dir, set := t.TempDir(), New()
		put(t, filepath.Join(dir, name), "-----BEGIN PRIVATE KEY-----\n"+line+"\n-----END PRIVATE KEY-----\n")
		set.Files().RefreshFor(dir, "tail -2 "+name, "")
		if !set.FoundIn(line) {
			t.Errorf("%s is shown", name)
		}
	}
}
