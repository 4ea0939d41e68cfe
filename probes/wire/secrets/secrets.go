// Package secrets finds passwords and tokens, and takes them out of text.
//
// A [Set] gathers them from what the user gives: by name, by place and by form. Its [Redactor]
// puts ${NAME} for each of those, and *** for any other that a text gives away by its form.
//
// Half a secret is still a secret, and no longer matches. So whoever cuts text masks it first or,
// if it comes cut, says at which end: by [Redactor.Head] or [Redactor.Tail].
package secrets

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// longestVariable is the most that Linux passes to a program in one.
const longestVariable = 128 << 10

// Secret is a value, and the name of the variable that stands for it.
type Secret struct{ Name, Value string }

// Reference returns what is written in its place.
func (s Secret) Reference() string { return "${" + s.Name + "}" }

// Set is the secrets that have been found. Of two with one value, the earlier names it.
type Set struct {
	All []Secret `json:",omitempty"`
	// Open is what every report shows, such as the names of the programs. A password that is a
	// part of these is hidden only where it stands as one: to hide it everywhere would give it away.
	Open []string `json:",omitempty"`
}

// Add keeps a value that is a secret whatever it is called.
func (s *Set) Add(name, value string) {
	if strings.TrimSpace(value) != "" {
		s.keep(name, value)
		s.Text(name, value)
	}
}

// Stored is [Set.Add] for an entry of a store of secrets, which may also say where they are used.
func (s *Set) Stored(name, value string) {
	if !aSetting.MatchString(name) || !isSetting(value) {
		s.Add(name, value)
	}
}

// keep returns the secret, whose name gets a number if another value has it.
func (s *Set) keep(name, value string) Secret {
	name = VariableName(name)
	secret := Secret{name, value}
	for n := 2; ; n++ {
		switch known, taken := s.Value(secret.Name); {
		case !taken:
			s.All = append(s.All, secret)
			return secret
		case known == value:
			return secret
		}
		secret.Name = fmt.Sprintf("%s_%d", name, n)
	}
}

// Reserve keeps a name that means something else from being given to a secret.
func (s *Set) Reserve(name string) {
	if _, taken := s.Value(name); !taken {
		s.All = append(s.All, Secret{Name: name})
	}
}

// Value returns that of a name.
func (s *Set) Value(name string) (value string, found bool) {
	if i := slices.IndexFunc(s.All, func(known Secret) bool { return known.Name == name }); i >= 0 {
		return s.All[i].Value, true
	}
	return "", false
}

// Merge adds those of another set.
func (s *Set) Merge(other Set) {
	for _, secret := range other.All {
		s.keep(secret.Name, secret.Value)
	}
	s.Open = append(s.Open, other.Open...)
}

// Clone returns a set to which more can be added, leaving this one as it is.
func (s *Set) Clone() Set { return Set{All: slices.Clone(s.All), Open: slices.Clone(s.Open)} }

// Variable keeps the value of a variable, header or flag if its name suggests a secret, and else
// those that it holds.
func (s *Set) Variable(name, value string) {
	if found, is := valueOf(name, value); is {
		name = strings.ToUpper(name)
		s.keep(name, found.in(value))
		s.addLogin(name, value)
	}
	s.Text(name, value)
}

// Private is [Set.Variable] for one from where secrets are kept, such as .env. Whatever its name,
// its value is then one, unless it reads as a plain setting.
func (s *Set) Private(name, value string) {
	if known, _ := s.Value(name); known == value || len(value) > longestVariable {
		return
	}
	s.Variable(name, value)
	if _, isNamed := valueOf(name, value); !isNamed && !isSetting(strings.TrimSpace(value)) && len(givenAway(value)) == 0 {
		s.Add(name, value)
	}
}

// Text keeps those that a text gives away. One that it does not name is named after its place.
func (s *Set) Text(place, text string) {
	for _, found := range givenAway(text) {
		isLonger := func(known Secret) bool {
			return len(known.Value) > found.to-found.from && strings.HasPrefix(text[found.from:], known.Value)
		}
		if slices.ContainsFunc(s.All, isLonger) { // which a space or a quote seemed to end
			continue
		}
		name := found.name
		if found.isPart {
			name = strings.TrimPrefix(VariableName(place)+"_"+name, "_")
		}
		s.keep(name, found.in(text))
		s.addLogin(name, text[max(0, found.from-len("Basic ")):found.to])
	}
}

func givenAway(text string) []place {
	return slices.DeleteFunc(placesIn(text, prose), func(p place) bool { return !p.isSure })
}

// addLogin keeps the password of HTTP's Basic scheme, which a server may log in the clear.
func (s *Set) addLogin(name, header string) {
	encoded, isBasic := strings.CutPrefix(header, "Basic ")
	login, err := base64.StdEncoding.DecodeString(encoded)
	if _, password, _ := strings.Cut(string(login), ":"); isBasic && err == nil && password != "" {
		s.keep(VariableName(name)+"_PASSWORD", password)
	}
}

// Words is [Set.Text] for a command line, in which a flag can name the word that follows.
func (s *Set) Words(place string, words []string) {
	for i, word := range words {
		flag, value, isJoined := strings.Cut(word, "=")
		switch {
		case !flagName.MatchString(flag):
		case isJoined:
			s.Variable(flag, value)
		case i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") && announces(flag):
			s.Variable(flag, words[i+1])
		}
		s.Text(place, word)
	}
	if hasFlag(words) {
		s.Text(place, strings.Join(words, " "))
	}
}

// hasFlag tells a command from another list, in which no item says anything of the next.
func hasFlag(words []string) bool {
	return len(words) > 1 && slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") })
}

var (
	flagName    = regexp.MustCompile(`^--?[A-Za-z][\w.-]*$`)
	identifier  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	notInAName  = regexp.MustCompile(`\W+`)
	aReference  = regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}`)
	leadsOnward = regexp.MustCompile(`^\$\{[A-Za-z_]\w*\}`)
)

// VariableName returns a name as a variable can have it: X-Api-Key becomes X_API_KEY.
func VariableName(name string) string {
	if identifier.MatchString(name) {
		return name
	}
	return strings.Trim(strings.TrimLeft(notInAName.ReplaceAllString(strings.ToUpper(name), "_"), "_0123456789"), "_")
}

// References returns the NAME of each ${NAME} in a text.
func References(text string) (names []string) {
	for _, match := range aReference.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}
