package pod_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/racewindow/racewindow/scenarios/internal/pod"
)

const (
	template = "{spec: {containers: [{name: app, image: shop}]}}"
	asJSON   = "{\n\t\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {\"name\": \"shop\"},\n" +
		"\t\"spec\": {\"containers\": [{\"name\": \"app\", \"image\": \"shop:1\"}]}\n}"
)

// workload is a document of five lines.
func workload(version, kind, metadata, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n", version, kind, metadata, rest)
}

func deployment(metadata string) string {
	return workload("apps/v1", "Deployment", metadata, "spec: {template: "+template+"}")
}

func utf16() string {
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(appWith())
	if err != nil {
		panic(err)
	}
	return text
}

var _ = Describe("a file", func() {
	DescribeTable("reads the same however it was saved", func(text string) {
		Expect(pod.Is([]byte(text))).To(BeTrue())
		Expect(read(text)).To(Equal(read(appWith())))
	},
		Entry("CRLF", strings.ReplaceAll(appWith(), "\n", "\r\n")),
		Entry("a BOM", "\ufeff"+appWith()),
		Entry("UTF-16", utf16()),
	)

	It("may be several that were joined, each with CRLF and a BOM", func() {
		joined := "\ufeff# shop\n---\n\ufeff" + appWith()
		Expect(read(strings.ReplaceAll(joined, "\n", "\r\n"))).To(Equal(read("# shop\n---\n" + appWith())))
	})

	It("may be JSON", func() {
		Expect(read(asJSON).Programs[0].Image).To(Equal("shop:1"))
		escaped := strings.Replace(asJSON, `"image"`, `"args": ["\ud83d\ude42 \\ud83d"], "image"`, 1)
		Expect(read(escaped).Programs[0].Command).To(Equal([]string{"\U0001f642 \\ud83d"}))
	})

	DescribeTable("is known for a manifest", func(text string, is bool) {
		Expect(pod.Is([]byte(text))).To(Equal(is))
	},
		Entry("JSON", asJSON, true),
		Entry("JSON with a slip", strings.TrimSuffix(asJSON, "}"), true),
		Entry("JSON after a comment", "// the shop\n"+asJSON, true),
		Entry("indented", "  apiVersion: v1\n  kind: Pod\n", true),
		Entry("with a slip", appWith("args: [a"), true),
		Entry("a template", "{{- if .Values.on }}\n"+appWith()+"{{- end }}\n", true),
		Entry("not Compose", "services:\n  a:\n    labels:\n      apiVersion: v1\n      kind: x\n", false),
		Entry("not with the keys apart", "apiVersion: v1\n---\nkind: Pod\n", false),
		Entry("not empty", "", false),
	)

	It("has its anchors and merge keys expanded", func() {
		s := read(podWith("containers:", "- &a {name: a, image: x, args: [go]}", "- {<<: *a, name: b}"))
		Expect(s.Programs[1].Name).To(Equal("b"))
		Expect(s.Programs[1].Command).To(Equal([]string{"go"}))
		Expect(s.Gaps).To(BeEmpty())
	})

	It("is bounded in size", func() {
		Expect(refusal(strings.Repeat("#", 8<<20+1))).To(ContainSubstring("at most 8 MiB"))
	})

	DescribeTable("is refused with the line of its slip", func(text, start string) {
		Expect(refusal(text)).To(HavePrefix(start))
	},
		Entry("a tab", appWith()+"\ttty: true\n", "pod.yaml:8: this line is indented with a tab"),
		Entry("a fence", "```yaml\n"+appWith()+"```\n", "pod.yaml:1: this line is a fence"),
		Entry("a no-break space", appWith("tty:\u00a0true", "stdin: true"), "pod.yaml:8: this line has a no-break"),
		Entry("Latin-1", appWith("# caf\xe9"), "pod.yaml:8: this line is not UTF-8"),
		Entry("an open quote", appWith(`workingDir: "/a`), "pod.yaml:8: not valid YAML"),
		Entry("a bare action", appWith("workingDir: {{ dir }}"), "pod.yaml:8: this is a template"),
		Entry("a quoted action", appWith(`args: ["{{ .Values.a }}"]`), "pod.yaml:8: this is a template"),
		Entry("a block", appWith("{{- if .Values.a }}", "tty: true"), "pod.yaml:8: this is a template"),
		Entry("no --- between two", appWith()+appWith(), "pod.yaml:9: kind was already given on line 2"),
		Entry("no kind", strings.Replace(appWith(), "kind: Pod", "kind:", 1), "pod.yaml:1: this object has no kind"),
		Entry("a repeated key", appWith("image: b"), "pod.yaml:8: image of app was already given on line 7"),
	)
})

var _ = Describe("the workload", func() {
	DescribeTable("is found in", func(text string) {
		s := read(text)
		Expect(s.Programs).To(HaveLen(1))
		Expect(s.Programs[0].Hostname).To(Equal("web"))
		Expect(s.Gaps).To(BeEmpty())
	},
		Entry("a Deployment, as Helm prints it", "---\n# Source: a\n"+deployment("name: web")+stores+"---\n"),
		Entry("a CronJob", workload("batch/v1", "CronJob", "name: web",
			"spec: {jobTemplate: {spec: {template: "+template+"}}}")),
		Entry("a PodTemplate", workload("v1", "PodTemplate", "generateName: web-", "template: "+template)),
		Entry("a Rollout", workload("argoproj.io/v1alpha1", "Rollout", "name: web",
			"spec: {restartPolicy: Own, template: "+template+"}")),
		Entry("a List", workload("v1", "List", "",
			"items: [{kind: Job, metadata: {name: web}, spec: {template: "+template+"}}]")),
	)

	two := deployment("name: web") + deployment("name: api")
	hook := deployment("name: test, annotations: {helm.sh/hook: test}")

	It("must be named among several", func() {
		Expect(refusal(two + hook)).To(Equal("pod.yaml:2: there are 2 workloads: Deployment/web (line 2), " +
			"Deployment/api (line 7); pick one with `--set workload=NAME`"))
		_, err := try(two, "db")
		Expect(err).To(MatchError(ContainSubstring(`no workload is called "db"; there is Deployment/web`)))
	})

	It("leaves the others as one gap", func() {
		s, err := try(two+hook, "deployMENT/api")
		Expect(err).NotTo(HaveOccurred())
		Expect(gaps(s)).To(ConsistOf("pod.yaml:2: Deployment/api is run without 2 other workloads " +
			"of the file: Deployment/web, Deployment/test"))
	})

	It("needs its kind if its name is shared", func() {
		_, err := try(appWith()+deployment("name: shop"), "shop")
		Expect(err).To(MatchError(ContainSubstring("--set workload=KIND/NAME")))
	})

	It("is a hook of Helm's only if named", func() {
		Expect(read(hook + deployment("name: web")).Programs[0].Hostname).To(Equal("web"))
		Expect(refusal(hook)).To(ContainSubstring("the only workloads are Helm's hooks"))
		s, err := try(two+hook, "test")
		Expect(err).NotTo(HaveOccurred())
		Expect(s.Programs[0].Hostname).To(Equal("test"))
	})

	It("must be there", func() {
		Expect(refusal(stores)).To(HavePrefix("pod.yaml:1: there is no workload, only ConfigMap, Secret;"))
	})
})
