package secrets_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/wire/secrets"
)

func TestSecrets(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probes/wire/secrets")
}

// knowing returns a redactor for names and values, in turn.
func knowing(pairs ...string) secrets.Redactor {
	var set secrets.Set
	for pair := range slices.Chunk(pairs, 2) {
		set.Add(pair[0], pair[1])
	}
	return set.Redactor()
}

var _ = Describe("A redactor", func() {
	const value = "QWERTYUIOPASDFGHJKL"
	redactor := knowing("KEY", value, "PORT", "80", "PEM", "first line\nsecond line\n")

	It("replaces whole values and each of their lines, and leaves short ones", func() {
		Expect(redactor.Text("a " + value + " on 80: second line")).To(Equal("a ${KEY} on 80: ${PEM}"))
	})

	It("leaves no four characters of a value, wherever a text is cut", func() {
		text := "before " + value + " between " + value + " after"
		for cut := range len(text) {
			for _, kept := range []string{redactor.Head(text[:cut]), redactor.Tail(text[cut:]), redactor.LastWords(text, cut)} {
				for i := range len(value) - 3 {
					Expect(kept).NotTo(ContainSubstring(value[i:i+4]), "cut at %d", cut)
				}
			}
		}
	})

	It("replaces a piece that a pattern has picked out of a value, and not its like elsewhere", func() {
		Expect(redactor.Part("ERTYU", "start "+value)).To(Equal("${KEY}"))
		Expect(redactor.Part("ERTYU", "start ERTYU")).To(Equal("ERTYU"))
		Expect(redactor.Part("ERTYU", value+" starts ERTYU")).To(Equal("ERTYU"))
	})

	It("says when two ids may have become one", func() {
		id, isAmbiguous := redactor.Part("token=ab12cd34", "start token=ab12cd34")
		Expect(id).To(Equal("token=***"))
		Expect(isAmbiguous).To(BeTrue())
	})

	It("knows a value in JSON, in a URL, in a page and after a shell has split it", func() {
		odd := knowing("KEY", `a"b<c  é`)
		for _, form := range []string{`a\"b<c  \u00e9`, `a\"b\u003cc  é`, "a%22b%3Cc++%C3%A9", `a"b<c é`, "a&#34;b&lt;c  é"} {
			Expect(odd.Text(form)).To(Equal("${KEY}"))
		}
	})

	It("knows it in base64 at any place in a longer text, in any line of that, and cut short", func() {
		for _, before := range []string{"", "u:", "us:", "usr:", strings.Repeat("u", 40) + ":"} {
			encoded := base64.StdEncoding.EncodeToString([]byte(before + value + "\n"))
			own := encoded[len(before)*4/3+2 : len(encoded)-5]
			Expect(redactor.Text(encoded)).NotTo(Or(ContainSubstring(own[:4]), ContainSubstring(own[len(own)-4:])))
			Expect(redactor.Text(own[:12])).To(Equal("${KEY}"))
		}
		Expect(redactor.Text("using " + value[:12] + "...")).To(Equal("using ${KEY}..."))
	})

	DescribeTable("hides a plain word only where it stands as a secret", func(text, want string) {
		Expect(knowing("PW", "shop").Text(text)).To(Equal(want))
	},
		Entry(nil, "shop is up in /srv/shop, as user shop", "shop is up in /srv/shop, as user shop"),
		Entry(nil, "postgres://shop:shop@db/shop", "postgres://shop:${PW}@db/shop"),
		Entry(nil, "USER=shop PGPASSWORD=shop psql shop", "USER=shop PGPASSWORD=${PW} psql shop"),
		Entry(nil, "the password is shop", "the password is ${PW}"),
		Entry(nil, `{"db": "shop", "password": "shop"}`, `{"db": "shop", "password": "${PW}"}`),
		Entry(nil, "redis-cli -a shop get shop", "redis-cli -a ${PW} get shop"),
	)

	It("hides a longer word only by itself, and not at all if a program has it for its name", func() {
		Expect(knowing("PW", "orders").Text("orders, backorders")).To(Equal("${PW}, backorders"))
		set := secrets.Set{Open: []string{"orders-api"}}
		set.Add("PW", "orders")
		Expect(set.Redactor().Text("orders-api has password=orders")).To(Equal("orders-api has password=${PW}"))
	})

	DescribeTable("that knows none goes by their forms", func(text, want string) {
		Expect(secrets.Redactor{}.Text(text)).To(Equal(want))
		Expect(secrets.Redactor{}.Text(want)).To(Equal(want))
	},
		Entry(nil, "dial amqp://app:p@ssw0rd@mq:5672/ failed", "dial amqp://app:***@mq:5672/ failed"),
		Entry(nil, "redis://:ab/cd+12@cache", "redis://:***@cache"),
		Entry(nil, "app:dragon@tcp(db:3306)/app", "app:***@tcp(db:3306)/app"),
		Entry(nil, `"GET /x?a=1&access_token=abc&key=9fQ2xLm7 HTTP/1.1" 200`, `"GET /x?a=1&access_token=***&key=*** HTTP/1.1" 200`),
		Entry(nil, "Authorization: Basic dTpw", "Authorization: Basic ***"),
		Entry(nil, "> Cookie: sid=1a2b; theme=dark", "> Cookie: ***"),
		Entry(nil, `{\"apiKey\":\"k 1\",\"n\":1}`, `{\"apiKey\":\"***\",\"n\":1}`),
		Entry(nil, "  password: swordfish", "  password: ***"),
		Entry(nil, "<password>dragon</password>", "<password>***</password>"),
		Entry(nil, `<wsse:Password Type="PasswordText">dragon</wsse:Password>`, `<wsse:Password Type="PasswordText">***</wsse:Password>`),
		Entry(nil, `<property name="db.password" value="dragon"/>`, `<property name="db.password" value="***"/>`),
		Entry(nil, "password: >-\n  dragon\n", "password: >-\n  ***\n"),
		Entry(nil, "Server=db;User Id=sa;Pwd=dragon;", "Server=db;User Id=sa;Pwd=***;"),
		Entry(nil, "htpasswd -bc users admin dragon && start", "htpasswd -bc users admin *** && start"),
		Entry(nil, "login -u admin -p 9fQ2xLm7", "login -u admin -p ***"),
		Entry(nil, "X-Hub-Signature-256: 9fQ2xLm7", "X-Hub-Signature-256: ***"),
		Entry(nil, "ALERT_WEBHOOK_URL=https://chat.test/T1/9fQ2xLm7", "ALERT_WEBHOOK_URL=***"),
		Entry(nil, "mysql -u app -pdragon app", "mysql -u app -p*** app"),
		Entry(nil, "curl -s -u app:dragon localhost", "curl -s -u app:*** localhost"),
		Entry(nil, "app --db-password dragon --port 80", "app --db-password *** --port 80"),
		Entry(nil, "as ghp_"+strings.Repeat("a1B", 12)+".", "as ***."),
		Entry(nil, "id AKIA"+strings.Repeat("A1", 8), "id ***"),
		Entry(nil, "got eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.c2ln", "got ***"),
		Entry(nil, strings.Repeat("MIIE1v+Q", 8), "***"),
	)

	DescribeTable("leaves what only looks like one", func(text string) {
		Expect(secrets.Redactor{}.Text(text)).To(Equal(text))
	},
		Entry(nil, "invalid token: signature is invalid"),
		Entry(nil, `password authentication failed for user "app"`),
		Entry(nil, "cache miss key=user:7 tokens=1500 pass=true routing_key=9fQ2xLm7"),
		Entry(nil, "load.headers.Authorization: its value has a line break"),
		Entry(nil, "PASSWORD_FILE=/run/secrets/db --password=${PW} --token=$TOKEN"),
		Entry(nil, "http://localhost:8080/users/a@example.org"),
		Entry(nil, "sha256:"+strings.Repeat("9f", 32)),
		Entry(nil, "SyntaxError: Unexpected token } in JSON"),
		Entry(nil, "--- PASS: TestShutdown (0.01s)"),
		Entry(nil, "/etc/passwd: permission denied"),
		Entry(nil, "docker run -u app -p 8080:80 web"),
	)

	DescribeTable("takes out a literal that source gives to such a name", func(line string) {
		Expect(secrets.Redactor{}.Code(line)).To(Equal(strings.Replace(line, "9fQ2xLm7", "***", 1)))
	},
		Entry(nil, `var dbPassword string = "9fQ2xLm7"`),
		Entry(nil, `os.Setenv("DB_PASSWORD", "9fQ2xLm7")`),
		Entry(nil, `secret := []byte("9fQ2xLm7")`),
		Entry(nil, `API_TOKEN = b"9fQ2xLm7"`),
		Entry(nil, `PASSWORD: str = '9fQ2xLm7'`),
		Entry(nil, `pw = os.environ.get("DB_PASSWORD", "9fQ2xLm7")`),
		Entry(nil, `token := os.Getenv("GITHUB_OAUTH2TOKEN"); log("password", "missing")`),
	)

	It("takes the literals out of source, and leaves its expressions and the numbers of its lines", func() {
		const kept = "token := lexer.Next()\nconnect(password=password)\nif p.Token == tokenEOF {\nPassword: cfg.DB.Pass,\n"
		key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("MIIE1v+Q", 8) + "\nAb==\n-----END PRIVATE KEY-----\n"
		Expect(redactor.Code(kept + `password = "dragon"` + "\nfirst line\nsecond line\n" + key)).To(Equal(
			kept + `password = "***"` + "\n${PEM}\n\n-----BEGIN PRIVATE KEY-----\n***\n\n-----END PRIVATE KEY-----\n"))
	})
})

var _ = Describe("A set of secrets", func() {
	DescribeTable("takes a variable from where secrets are kept, unless it is a setting", func(value string, isSecret bool) {
		var set secrets.Set
		set.Private("NEUTRAL", value)
		isHidden := set.Redactor().Text(value) != value
		Expect(isHidden).To(Equal(isSecret))
	},
		Entry(nil, "hunter2", true), Entry(nil, "a1!b2@c3", true), Entry(nil, "correct-horse-battery-staple", true),
		Entry(nil, "123e4567-e89b-12d3-a456-426614174000", true), Entry(nil, "https://example.org/hook/9fQ2xLm7", true),
		Entry(nil, "/9fQ2xLm7/Ab3", true),
		Entry(nil, "production", false), Entry(nil, "8080", false), Entry(nil, "1.27.3-alpine", false), Entry(nil, "us-east-1", false),
		Entry(nil, "http://api:8000/v1", false), Entry(nil, "/var/lib/data2026x", false), Entry(nil, "en_US.UTF-8", false),
		Entry(nil, "SIGQUIT", false), Entry(nil, "READ_COMMITTED", false), Entry(nil, "", false),
	)

	It("takes no item of a plain list for the value of the one before", func() {
		names := []string{"secret", "vault01"}
		Expect(secrets.Mask(secrets.Redactor{}, names)).To(Equal([]string{"secret", "vault01"}))
	})

	It("takes no count, mode or place for one", func() {
		var set secrets.Set
		set.Words("", strings.Fields("app --max-tokens=100 --auth=basic --keys 9 --no-password db --secret-file /run/s --token-url=http://auth/token"))
		Expect(set.All).To(BeEmpty())
	})

	type client struct {
		Command []string
		Headers map[string]string
		Script  *string
	}

	It("takes those out of a record, so that it can be made whole again", func() {
		whole := client{
			Command: []string{"app", "--user", "shop", "--password", "shop", "--api-key=a b'c", "OWZRMnhMbTc="},
			Headers: map[string]string{"Authorization": "Bearer 9fQ2xLm7", "Idempotency-Key": "k-{id}", "X-Token": "${OWN}"},
			Script:  new("psql postgres://shop:p%40ssw0rd@db/shop"),
		}
		var set secrets.Set
		secrets.Search(&set, whole)
		masked, names := secrets.TakeOut(&set, whole)
		Expect(masked).To(Equal(client{
			Command: []string{"app", "--user", "shop", "--password", "${PASSWORD}", "--api-key=${API_KEY}", "${AUTHORIZATION_2}"},
			Headers: map[string]string{"Authorization": "Bearer ${AUTHORIZATION}", "Idempotency-Key": "k-{id}", "X-Token": "${OWN}"},
			Script:  new("psql postgres://shop:${SCRIPT_PASSWORD}@db/shop"),
		}))
		Expect(names).To(HaveLen(5))
		Expect(secrets.Mask(set.Redactor(), whole)).To(Equal(masked))
		Expect(secrets.Fill(masked, func(_, name string) (string, bool) { return set.Value(name) })).To(Equal(whole))
		Expect(set.Redactor().Text("got p@ssw0rd")).To(Equal("got ${SCRIPT_PASSWORD}"))
	})
})
