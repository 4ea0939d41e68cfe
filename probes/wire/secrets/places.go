package secrets

import (
	"regexp"
	"slices"
	"strings"
)

// This file finds the places at which a text has a secret, going by that text alone.

// place is a part of a text at which a secret stands, or may.
type place struct {
	from, to int
	name     string
	isPart   bool // the name goes after that of the text, as in LOAD_PASSWORD
	// isSure is set if whatever is there is one. Otherwise it is one only if it is known to be.
	isSure bool
}

func (p place) in(text string) string { return text[p.from:p.to] }

// style is the kind of a text.
type style int

const (
	prose style = iota // output, a command or a file of settings
	code               // in which what follows "password =" is mostly an expression
)

// form is a well-known one. Its first group is the secret.
type form struct {
	name    string
	hints   []string // the text has one of these, which is much quicker to find out
	pattern *regexp.Regexp
	opaque  bool // an ordinary word there is none
}

func newForm(name, hints, pattern string, opaque bool) form {
	return form{name, strings.Split(hints, "|"), regexp.MustCompile(pattern), opaque}
}

const (
	// argument follows a flag: in quotes, or up to a space.
	argument   = `["']?([^\s"'` + "`" + `-][^\s"'` + "`" + `]*)`
	sameScript = `\b[^\n|;&]*?\s`
)

var forms = []form{
	newForm("PASSWORD", "://", `://[^\s/:@"]*:([^\s/"]+|[^\s\d/"][^\s@"]*)@`, false),
	newForm("TOKEN", "://", `://([\w-]{8,})@`, true),
	newForm("PASSWORD", "@tcp(|@unix(", `\w:([^\s"'`+"`"+`:]+)@(?:tcp|unix)\(`, false),
	newForm("TOKEN", "Bearer |bearer ", `[Bb]earer +([\w.~+/=-]{6,})`, true),
	newForm("PASSWORD", "mysql|mariadb", `\b(?:mysql|mariadb)\w*`+sameScript+`-p`+argument, false),
	newForm("PASSWORD", "-cli ", `\b(?:redis|valkey)-cli`+sameScript+`-a +`+argument, false),
	newForm("PASSWORD", "curl ", `\bcurl`+sameScript+`(?:-u *|--user[ =])["']?[^\s:]*:`+argument, false),
	newForm("PASSWORD", "sshpass|mongo| login ", `\b(?:sshpass|mongo(?:sh|dump|restore)?|login)`+sameScript+`-p +`+argument, false),
	newForm("PASSWORD", " -p ", `\s-u +[^\s-]\S* +-p +`+argument, true),
	newForm("PASSWORD", "htpasswd ", `\bhtpasswd(?: +-\w+)* +-\w*b\w*(?: +[^\s|;&>]+)+ +["']?([^\s"'|;&>]+)`, false),
	newForm("PASSWORD", "Pwd=|pwd=|PWD=", `; ?(?i:pwd)=([^\s;"']+)`, false),
	newForm("PASSWORD", " value=", `(?i)\b(?:name|key)=["'][\w.:-]*(?:password|secret|token)["'] value=["']([^"']+)`, false),
	newForm("PASSWORD", "assword ", `<[\w:]*[Pp]assword [^<>]*>([^<>\s]+)</`, false),
	newForm("PASSWORD", "IDENTIFIED|identified", `(?i)identified by '([^']+)'`, false),
	newForm("TOKEN", "eyJ", `\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?)`, false),
	newForm("KEY", "AKIA|ASIA", `\b(A[KS]IA[A-Z0-9]{16})\b`, false),
	newForm("TOKEN", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|xox|sk-|k_live_|k_test_|whsec_|AIza|ya29.|npm_|pypi-|hf_|hvs.|SG.|dckr_pat_",
		`\b((?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|sk-|[rs]k_(?:live|test)_|whsec_|AIza|ya29\.|npm_|pypi-|hf_|hvs\.|SG\.|dckr_pat_)`+
			`[\w-]{16,}(?:\.[\w-]{16,})?)`, true),
	newForm("WEBHOOK", "hooks.slack.com|/api/webhooks/", `(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{16,})`, true),
	// A line of output may have only the beginning of a key.
	newForm("KEY", "PRIVATE KEY", `PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr])*([A-Za-z0-9+/=]{16,}(?:(?:\s|\\[nr])+[A-Za-z0-9+/=]+)*)`, false),
}

// keyLine is a whole line of a key in PEM or OpenSSH's form, as a program prints it: by itself.
var keyLine = regexp.MustCompile(`^[A-Za-z0-9+/]{64}([A-Za-z0-9+/]{6})?$`)

// placesIn returns them in no order. They may overlap.
func placesIn(text string, style style) (found []place) {
	const shortestToken = 16
	if len(text) < shortestToken && !strings.ContainsAny(text, " :=>") { // as most ids and names are
		return nil
	}
	for _, f := range forms {
		if !slices.ContainsFunc(f.hints, func(hint string) bool { return strings.Contains(text, hint) }) {
			continue
		}
		for _, match := range f.pattern.FindAllStringSubmatchIndex(text, -1) {
			p := place{from: match[2], to: match[3], name: f.name, isPart: true}
			p.isSure = isLiteral(p.in(text)) && (!f.opaque || isOpaque(p.in(text)))
			found = append(found, p)
		}
	}
	if len(text) >= 64 && len(text) <= 70 && keyLine.MatchString(text) && text != strings.ToLower(text) && text != strings.ToUpper(text) && isDense(text) {
		found = append(found, place{to: len(text), name: "KEY", isPart: true, isSure: true})
	}
	if style == code {
		found = append(found, literalsIn(text)...)
	}
	return append(found, namedIn(text, style)...)
}

// aLiteral matches a name, what may stand between it and the text that it is given (a type, a conversion,
// the comma before a default), and that text.
var aLiteral = regexp.MustCompile(`([A-Za-z_][\w.-]*)(?:["']\)?(?:,| or| \|\|| \?\?)|(?::? +&?[\w.]+)? *:?=) *(?:[\w.:\[\] ]+\(|[bur@])?["']([^\s"']+)["']`)

// literalsIn finds those that source code gives to a name which announces a secret.
func literalsIn(text string) (found []place) {
	for from := 0; ; {
		match := aLiteral.FindStringSubmatchIndex(text[from:])
		if match == nil {
			return found
		}
		name, p := text[from+match[2]:from+match[3]], place{from: from + match[4], to: from + match[5], isSure: true}
		if value := p.in(text); announces(name) && isLiteral(value) && canBe(name, value) && isOpaque(value) && !IsName(value) {
			p.name = VariableName(strings.ToUpper(name))
			found = append(found, p)
		}
		from += match[3] // what follows may be a name itself
	}
}

// isDense tells base64 from a path, which has the same letters.
func isDense(text string) bool {
	return !aPath.MatchString(text) && strings.ContainsAny(text, "0123456789")
}

func isLiteral(value string) bool {
	isVariable := len(value) > 1 && value[0] == '$' && identifier.MatchString(value[1:])
	return !aSwitch.MatchString(value) && !notLiteral.MatchString(value) && !isVariable
}

// stems are in every name that suggests a secret.
var stems = strings.Fields("pass pw secret token key auth cookie cred salt dsn jwt sig session webhook")

func hasStem(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(lower, stem) })
}

// namedIn finds the values that follow such a name.
func namedIn(text string, style style) (found []place) {
	if !hasStem(text) {
		return nil
	}
	for from, to := 0, 0; from < len(text); from = to + 1 {
		for to = from; to < len(text) && (isWordByte(text[to]) || text[to] == '.' || text[to] == '-'); {
			to++
		}
		if name := text[from:to]; hasStem(name) && IsName(name) {
			if a, is := assignmentAt(text, from, to); is {
				a.isSure = a.givesAway(style)
				found = append(found, a.place)
			}
		}
	}
	return found
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_'
}

// assignment is a name that suggests a secret, and the value after it.
type assignment struct {
	place
	key, sign, value string
	isQuoted         bool
	hasScheme        bool
	inQuery          bool
	isWholeLine      bool // as in a file of settings
}

var (
	sign      = regexp.MustCompile(`^(?:\\?["'])?\]?(?:[ \t]*(=>|:=|: [>|][-+]?\r?\n|[=:>])[ \t]*|(?: is:?| was)?[ \t]+)`)
	bareValue = regexp.MustCompile("^(?:\\$\\{\\w+\\}|\\{id\\}|[^\\s&\"'`\\\\,;)}<])+")
	lineValue = regexp.MustCompile("^([^\\s&\"'`]*[^\\s&\"'`,;])[ \t]*(?:#.*)?(?:\r?\n|$)")
	cookies   = regexp.MustCompile(`^[\w.-]+=[^\s;"']+(?:; ?[\w.-]+=[^\s;"']+)*`)
	lineStart = regexp.MustCompile(`^[ \t]*(?:- |export )?$`)
	quoted    = map[string]*regexp.Regexp{
		`"`: regexp.MustCompile(`^"((?:[^"\\\n]|\\.)*)"`), `'`: regexp.MustCompile(`^'([^'\n]*)'`), `\`: regexp.MustCompile(`^\\"([^"\n]*)\\"`),
	}
)

// assignmentAt reads what follows the name that lies between two offsets.
func assignmentAt(text string, from, to int) (a assignment, found bool) {
	const mostIndent = 40
	between := sign.FindStringSubmatch(text[to:])
	if between == nil || to+len(between[0]) == len(text) {
		return a, false
	}
	a.key, a.sign, a.from = text[from:to], between[0], to+len(between[0])
	a.name = VariableName(strings.ToUpper(a.key))
	before := text[max(0, from-mostIndent):from]
	a.inQuery = strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&")
	if between[1] == ">" && !strings.HasSuffix(before, "<") {
		return a, false
	}
	if pattern := quoted[text[a.from:a.from+1]]; pattern != nil {
		if match := pattern.FindStringSubmatchIndex(text[a.from:]); match != nil {
			a.isQuoted = true
			a.from, a.to = a.from+match[2], a.from+match[3]
			text = text[:a.to]
		}
	}
	prefix := scheme.FindString(text[a.from:])
	a.hasScheme = prefix != ""
	a.from += len(prefix)
	rest := text[a.from:]
	switch line := lineValue.FindStringSubmatch(rest); {
	case a.isQuoted:
	case strings.HasSuffix(a.name, "COOKIE") && cookies.MatchString(rest):
		a.hasScheme = true
		a.to = a.from + len(cookies.FindString(rest))
	case line != nil && lineStart.MatchString(before[strings.LastIndexByte(before, '\n')+1:]):
		a.isWholeLine = true
		a.to = a.from + len(line[1])
	default:
		a.to = a.from + len(bareValue.FindString(rest))
	}
	a.value = a.in(text)
	return a, a.value != ""
}

var expression = regexp.MustCompile(`^[{\[(]|^[\w.]+[(\[]`)

// givesAway reports whether the value is a secret, even if nothing else has told of it.
func (a assignment) givesAway(style style) bool {
	sign := strings.Trim(a.sign, `\"']`)
	isTight := sign == "=" || sign == ">"
	isFlag := strings.HasPrefix(a.key, "-")
	hasSign := strings.ContainsAny(sign, "=:>")
	isPassword := passwordName.MatchString(a.key)
	isVariable := isTight && a.key == strings.ToUpper(a.key)
	switch {
	case !isLiteral(a.value), !canBe(a.key, a.value), !a.isQuoted && expression.MatchString(a.value):
		return false
	case !announces(a.key):
		return (a.inQuery || isVariable || a.isWholeLine && hasSign && style == prose) && isOpaque(a.value)
	case a.hasScheme:
		return hasSign || isOpaque(a.value)
	case style == code && !isVariable:
		return a.isQuoted && hasSign && (isPassword && !hasStem(a.value) || isOpaque(a.value)) && !strings.Contains(a.value, " ")
	case hasSign:
		return isTight || a.isQuoted || isOpaque(a.value) || (a.isWholeLine || strings.Contains(sign, "\n")) && isPassword
	default: // only a space, or "is"
		isDirective := isFlag || a.key == "requirepass" || a.key == "masterauth" || a.key == "PASSWORD" && a.isQuoted
		return isDirective && len(a.value) > 2 && a.value[0] != '-' || isPassword && isOpaque(a.value) && !strings.ContainsAny(a.value, "=:/")
	}
}
