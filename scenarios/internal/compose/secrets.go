package compose

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// secrets are values by a name to show in their place.
type secrets map[string]string

var (
	// A short word counts only where a part of the name ends: KEYCLOAK_URL is no key.
	secretName = regexp.MustCompile(
		`(?i)PASSW|PASSPHRASE|PASSCODE|SECRET|TOKEN|CREDENTIAL|(PASS|_PWD?|KEYS?|SALT|CREDS)([^A-Z]|$)|(AUTH|DSN|COOKIE)$`)
	// These only happen to end as such a word does.
	lookalike = regexp.MustCompile(`(?i)VALKEY|MONKEY|BYPASS|COMPASS`)
	// Such a variable says where a secret is, or whom it opens.
	aPlace        = regexp.MustCompile(`(?i)_(FILE|PATH|DIR|HOST|PORT|IMAGE)$`)
	passwordInURL = regexp.MustCompile(`://[^/:@\s]*:([^/@\s]+)@`)
	// To hide the value of ALLOW_EMPTY_PASSWORD=true would only garble the logs.
	aSwitch = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off|0|1)$`)
)

func suggestsSecret(name string) bool {
	return secretName.MatchString(lookalike.ReplaceAllString(name, "")) && !aPlace.MatchString(name)
}

// note keeps a variable's value if its name suggests a secret, or else the password of its URL.
func (s secrets) note(name, value string) {
	if suggestsSecret(name) && !aSwitch.MatchString(value) {
		s.add(name, value)
	} else if match := passwordInURL.FindStringSubmatch(value); match != nil && !s.has(match[1]) {
		s.add(name+"_PASSWORD", match[1])
	}
}

func (s secrets) has(value string) bool {
	return slices.Contains(slices.Collect(maps.Values(s)), value)
}

// add keeps a value. Two services may give one name different values, so a name can get a number.
func (s secrets) add(name, value string) {
	if value == "" {
		return
	}
	free := name
	for n := 2; s[free] != "" && s[free] != value; n++ {
		free = fmt.Sprintf("%s_%d", name, n)
	}
	s[free] = value
}

// watch returns a lookup that notes each variable that is asked for.
func (s secrets) watch(lookup func(string) (string, bool)) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, found := lookup(name)
		s.note(name, value)
		return value, found
	}
}

// hide replaces each secret in a text by ${NAME}. Whatever may hold an interpolated value goes
// through it on the way to a gap or an error.
func (s secrets) hide(text string) string {
	longestFirst := func(a, b string) int { return cmp.Or(len(s[b])-len(s[a]), cmp.Compare(a, b)) }
	var pairs []string
	for _, name := range slices.SortedFunc(maps.Keys(s), longestFirst) {
		quoted := strconv.Quote(s[name])
		// compose-go may quote a value, change its case, or name only one of its fields.
		forms := []string{s[name], quoted[1 : len(quoted)-1], strings.ToLower(s[name])}
		for _, field := range strings.FieldsFunc(s[name], func(c rune) bool { return strings.ContainsRune(":/\n", c) }) {
			if len(field) >= shortestField {
				forms = append(forms, field)
			}
		}
		for _, form := range forms {
			pairs = append(pairs, form, "${"+name+"}")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// shortestField keeps a small part of a secret from garbling the words around it.
const shortestField = 4
