package pod

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// What only a cluster would know. The values are fixed, so that all trials are alike.
const (
	podUID   = "00000000-0000-4000-8000-000000000000"
	nodeName = "localhost"
	loopback = "127.0.0.1"
)

// nodeResources stand for what a node has, which is what a container without a limit is told.
var nodeResources = map[string]string{"cpu": "2", "memory": "4Gi", "ephemeral-storage": "10Gi"}

var subscript = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.+)'\]$`)

// fieldRef returns a field of the pod, as the downward API would.
func (p *pod) fieldRef(ref value) string {
	ref.get("apiVersion").choice("v1")
	v := ref.get("fieldPath")
	path := v.name()
	if match := subscript.FindStringSubmatch(path); match != nil {
		return cmp.Or(p.identity.added[match[1]][match[2]], p.metadata.peek(match[1], match[2]).content())
	}
	switch path {
	case "metadata.name":
		return p.identity.name
	case "metadata.namespace":
		return p.namespace()
	case "metadata.uid":
		return podUID
	case "metadata.labels":
		return p.asLines("labels")
	case "metadata.annotations":
		return p.asLines("annotations")
	case "spec.nodeName":
		return cmp.Or(p.spec.peek("nodeName").text(), nodeName)
	case "spec.serviceAccountName":
		return cmp.Or(
			p.spec.peek("serviceAccountName").text(), p.spec.peek("serviceAccount").text(), "default")
	case "status.podIP", "status.podIPs":
		return wire.PodAddress.String()
	case "status.hostIP", "status.hostIPs":
		if p.spec.peek("hostNetwork").flag() {
			return wire.PodAddress.String()
		}
		return loopback // where a scenario's services are, as the agents of a node would be
	}
	v.refuse("%s cannot be %q; name a field that the downward API has, such as metadata.name",
		v, words.Clip(path, 80))
	return ""
}

// asLines lists the labels, or the annotations.
func (p *pod) asLines(kind string) string {
	texts := map[string]string{}
	for _, entry := range p.metadata.get(kind).entries() {
		texts[entry.key] = entry.content()
	}
	maps.Copy(texts, p.identity.added[kind])
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		lines = append(lines, fmt.Sprintf("%s=%q", key, texts[key]))
	}
	return strings.Join(lines, "\n")
}

var resourceName = regexp.MustCompile(
	`^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-\w+)$`)

// resourceFieldRef returns a limit or a request, in units of the divisor and rounded up. own is
// the container that is meant if ref names none.
func (p *pod) resourceFieldRef(ref value, own string) string {
	name := cmp.Or(ref.get("containerName").text(), own)
	i := slices.IndexFunc(p.containers, func(c *container) bool { return c.name == name })
	if i < 0 {
		ref.refuse("%s names no container of the pod; give one as its containerName", ref)
		return ""
	}
	v := ref.get("resource")
	match := resourceName.FindStringSubmatch(v.name())
	if match == nil {
		v.refuse("%s cannot be %q; name one such as limits.cpu or requests.memory",
			v, words.Clip(v.raw(), 80))
		return ""
	}
	side, resource := match[1], match[2]
	resources := p.containers[i].peek("resources")
	declared := resources.peek(side, resource)
	if !declared.given() {
		declared = resources.peek("limits", resource) // a request defaults to the limit
	}
	amount := quantity(declared)
	if ofNode := nodeResources[resource]; side == "limits" && amount.Sign() == 0 && ofNode != "" {
		v.note("is a limit that is not set; in place of what the node has, it is " + ofNode)
		amount = parseQuantity(ofNode)
	}
	if divisor := quantity(ref.get("divisor")); divisor.Sign() > 0 {
		amount.Quo(amount, divisor)
	}
	whole, remainder := new(big.Int).QuoRem(amount.Num(), amount.Denom(), new(big.Int))
	return whole.Add(whole, big.NewInt(int64(remainder.Sign()))).String()
}

// quantity is an amount such as 500m or 1Gi, or 0 if it is not given.
func quantity(v value) *big.Rat {
	if !v.given() {
		return new(big.Rat)
	}
	amount := parseQuantity(v.raw())
	if amount == nil {
		v.wrongType("a quantity, such as 500m or 128Mi")
		return new(big.Rat)
	}
	return amount
}

var (
	quantityForm = regexp.MustCompile(`^\+?([\d.]{1,30}(?:[eE][-+]?\d{1,2})?)([a-zA-Z]{0,2})$`)
	suffixes     = map[string]string{
		"n": "1e-9", "u": "1e-6", "m": "1e-3", "": "1",
		"k": "1e3", "M": "1e6", "G": "1e9", "T": "1e12", "P": "1e15", "E": "1e18",
		"Ki": "1p10", "Mi": "1p20", "Gi": "1p30", "Ti": "1p40", "Pi": "1p50", "Ei": "1p60",
	}
)

// parseQuantity returns nil for what is none.
func parseQuantity(text string) *big.Rat {
	match := quantityForm.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	number, isNumber := new(big.Rat).SetString(match[1])
	unit, isUnit := new(big.Rat).SetString(suffixes[match[2]])
	if !isNumber || !isUnit {
		return nil
	}
	return number.Mul(number, unit)
}
