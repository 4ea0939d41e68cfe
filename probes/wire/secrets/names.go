package secrets

import (
	"regexp"
	"slices"
	"strings"
)

// This file says which names suggest a secret, and which values read as ordinary words.

var (
	// These can only mean a secret, wherever they are written.
	announcing = regexp.MustCompile(`(?i)passw|passphrase|passcode|requirepass|masterauth|secret|token([^is]|$)|credential|` +
		`(^|[^a-z]|sql|pg|db|ssh)(pass|pw)$|[^a-z]pwd$|authorization$|cookie$|` +
		`(api|private|access|account|signing|encryption|master|license|client|auth)[-_.]?keys?([^a-z]|$)`)
	// These mostly do as the name of a variable, header or parameter, but not in a log: key=user:7.
	// A short word counts only where a part of the name ends: KEYCLOAK_URL is no key.
	suggesting = regexp.MustCompile(`(?i)(pass|_pwd?|keys?|salt|creds|tokens)([^a-z]|$)|(auth|dsn|jwt|signature(-\d+)?|^sig|session(_?id)?|webhook(_?ur[il])?)$`)
	// These only happen to have such a word.
	lookalike = regexp.MustCompile(`(?i)valkey|monkey|bypass|compass|proxy_pass|\b(no|ask)-pass\w*|` +
		`(idempotency|cache|partition|routing|sort|primary|foreign|public|websocket)[-_]?keys?`)
	// Such a name says where a secret is, whom it opens, or how it is used.
	aboutOne = regexp.MustCompile(`(?i)[-_.](file|path|dir|host|port|image|name|type|method|header|ttl|timeout|` +
		`expiry|lifetime|length|enabled|required|stdin|encryption|prefix|endpoint)$`)
)

func announces(name string) bool {
	return announcing.MatchString(lookalike.ReplaceAllString(name, "")) && !aboutOne.MatchString(name)
}

// aSetting is a name under which even a store of secrets keeps none.
var aSetting = regexp.MustCompile(`(?i)(^|[^a-z])(host|hostname|port|database|dbname|region|mode|level)$`)

// IsName reports whether the name of a variable or a header suggests a secret.
func IsName(name string) bool {
	return announces(name) || suggesting.MatchString(lookalike.ReplaceAllString(name, "")) && !aboutOne.MatchString(name)
}

var (
	// To hide the value of ALLOW_EMPTY_PASSWORD=true would only garble the logs.
	aSwitch = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off|0|1|null|nil|none|undefined|redacted|\[\w+\]|[-_*.…\s]*)$`)
	// This says where the value comes from, in a shell, a template or a client's request.
	notLiteral   = regexp.MustCompile(`\$\{\w+[-:}]|^\$\(|\$\([A-Z_]+\)|^\$[A-Z_]+$|^\{\{|\{\{.*\}\}|^\{id\}$|^%[sv]$|^%\(|^<[\w -]+>$`)
	passwordName = regexp.MustCompile(`(?i)pass|pwd?$|secret$`)
	number       = regexp.MustCompile(`^[~^v]?\d{1,5}([.,]\d+)*[a-z]{0,2}$`)
	scheme       = regexp.MustCompile(`(?i)^(bearer|basic|token|digest|apikey) +`)
)

// valueOf returns where the value of a variable, header or flag has its secret, if it is one.
func valueOf(name, value string) (place, bool) {
	found := place{from: len(scheme.FindString(value)), to: len(value)}
	secret := strings.TrimSpace(found.in(value))
	return found, IsName(name) && canBe(name, secret) && !notLiteral.MatchString(secret) && (announces(name) || !isPlain(secret))
}

// canBe reports whether a value can be the secret that its name suggests, and not a switch, a count or a place.
func canBe(name, value string) bool {
	isAddress := strings.Contains(value, "://") && isSetting(value)
	isCount := number.MatchString(value) && !passwordName.MatchString(name)
	return !aSwitch.MatchString(value) && !isAddress && !isCount && !aPath.MatchString(value)
}

var (
	run    = regexp.MustCompile(`[\pL\pN]+`)
	symbol = regexp.MustCompile(`[!#$%^~]\w`) // within a value, as no word or address has one
	// ordinary is a word, a name in camel case, or too short to be a token.
	ordinary = regexp.MustCompile(`^([A-Z]?[a-z]{1,13}(tions?|ments?|able|ing|ized)?|[A-Za-z][a-z]{1,12}([A-Z][a-z]{2,12})+|` +
		`[A-Za-z0-9]{1,5}|[A-Z]{1,10}|CERTIFICATE)$`)
	aPath = regexp.MustCompile(`^(\.{1,2}|~|/[a-z]{2,12})/[^\s+=]*$`)
	// plainWord is what a sentence or a log is likely to have for another reason.
	plainWord = regexp.MustCompile(`^([a-z]{1,5}|\d{1,5}|.{1,3})$`)
	lowerWord = regexp.MustCompile(`^[a-z]+$`)
)

// commonWords are longer than a [plainWord], and as likely: the usual passwords for trying things
// out, and the words of our own records.
var commonWords = strings.Fields(`password secret postgres example default stdout stderr terminal before after
	localhost production development docker compose kubernetes systemd target services command signal`)

// isPlain reports whether to hide a value everywhere would garble more than it hides.
func isPlain(value string) bool {
	return plainWord.MatchString(value) || slices.Contains(commonWords, value)
}

// isOpaque reports whether a value has a part that is no word.
func isOpaque(value string) bool {
	isNoWord := func(part string) bool { return !ordinary.MatchString(part) }
	return slices.ContainsFunc(run.FindAllString(value, -1), isNoWord) || len(value) > 1 && symbol.MatchString(value[1:])
}

// isSetting reports whether a value reads as a word, a number, a path or an address.
func isSetting(value string) bool {
	const longestName = 16
	isName := len(value) <= longestName && (value == strings.ToLower(value) || value == strings.ToUpper(value) || ordinary.MatchString(value))
	isOptions := strings.HasPrefix(value, "-") && strings.Contains(value, " -")
	return aPath.MatchString(value) || isOptions || !isOpaque(value) && !strings.Contains(value, "+") && (isName || strings.ContainsAny(value, "/.:@"))
}
