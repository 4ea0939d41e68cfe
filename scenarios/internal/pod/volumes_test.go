package pod_test

import (
	"io/fs"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/racewindow/racewindow/probes/wire"
)

// mounting is a pod with one volume, declared on line 9.
func mounting(source string, more ...string) string {
	lines := []string{"volumeMounts: [{name: v, mountPath: /v}]", "<volumes: [{name: v, " + source + "}]"}
	return appWith(append(lines, more...)...) + stores
}

func file(name, data string, mode fs.FileMode) wire.VolumeFile {
	return wire.VolumeFile{Name: name, Data: []byte(data), Mode: mode}
}

var _ = Describe("volumes", func() {
	DescribeTable("begin with files, and are read-only", func(source string, files ...wire.VolumeFile) {
		s := read(mounting(source))
		Expect(s.Volumes).To(HaveLen(1))
		Expect(s.Volumes[0].Files).To(HaveExactElements(files))
		Expect(s.Programs[0].Mounts).To(Equal([]wire.VolumeMount{{Path: "/v", Volume: "v", ReadOnly: true}}))
		Expect(s.Gaps).To(BeEmpty())
	},
		Entry(nil, "configMap: {name: settings, defaultMode: 0755}",
			file("MODE", "fast", 0o755), file("app.conf", "{{ .Port }}", 0o755), file("blob", "\x00\x01", 0o755)),
		Entry(nil, "secret: {secretName: db, items: [{key: password, path: a/b, mode: 256}]}",
			file("a/b", "hunter2", 0o400)),
		Entry(nil, "secret: {secretName: absent, optional: true, items: [{key: a, path: a}]}"),
		Entry(nil, "projected: {sources: [{secret: {name: db, items: [{key: user, path: u}]}}, "+
			"{downwardAPI: {items: [{path: l, fieldRef: {fieldPath: metadata.labels}}]}}]}",
			file("l", `tier="web"`, 0o644), file("u", "../admin", 0o644)),
	)

	It("let the fsGroup read their files", func() {
		s := read(mounting("secret: {secretName: db, defaultMode: 0400}", "<securityContext: {fsGroup: 5}"))
		Expect(s.Volumes[0].Files[0]).To(Equal(wire.VolumeFile{Name: "password", Data: []byte("hunter2"), Mode: 0o440, Group: 5}))
	})

	DescribeTable("are otherwise empty, and never the host's", func(source string, wanted ...string) {
		s := read(mounting(source))
		Expect(s.Volumes).To(Equal([]wire.Volume{{Name: "v"}}))
		Expect(s.Programs[0].Mounts).To(Equal([]wire.VolumeMount{{Path: "/v", Volume: "v"}}))
		Expect(gaps(s)).To(HaveExactElements(wanted))
	},
		Entry(nil, "emptyDir: {}"),
		Entry(nil, "emptyDir: null"),
		Entry(nil, "emptyDir: {sizeLimit: 1Gi}", "pod.yaml:9: emptyDir.sizeLimit of the volume v is not enforced"),
		Entry(nil, "hostPath: {path: /srv}", "pod.yaml:9: hostPath of the volume v is an empty folder "+
			"that is new in each trial: nothing of the host is mounted"),
		Entry(nil, "csi: {driver: a}", "pod.yaml:9: csi of the volume v is an empty folder that is new in each trial"),
	)

	It("include a StatefulSet's claims", func() {
		s := read(workload("apps/v1", "StatefulSet", "name: db", "spec: {volumeClaimTemplates: [{metadata: {name: v}}], "+
			"template: {spec: {containers: [{name: a, image: a, volumeMounts: [{name: v, mountPath: /v}]}]}}}"))
		Expect(s.Volumes).To(Equal([]wire.Volume{{Name: "v"}}))
		Expect(gaps(s)).To(ConsistOf(HavePrefix("pod.yaml:5: volumeClaimTemplates of the volume v is an empty")))
	})

	It("lack the token of a service account", func() {
		Expect(gaps(read(mounting("projected: {sources: [{serviceAccountToken: {path: t}}]}")))).
			To(ConsistOf(ContainSubstring("serviceAccountToken of the volume v is left out")))
	})

	It("are mounted in part, the outer first, and made only if mounted", func() {
		s := read(appWith("env: [{name: A, value: a}]", "volumeMounts:",
			"- {name: v, mountPath: /v/in/, subPathExpr: $(A)/b, readOnly: true}",
			"- {name: v, mountPath: v, subPath: ./c}",
			"<volumes: [{name: v}, {name: idle, secret: {secretName: absent}}]"))
		Expect(s.Volumes).To(Equal([]wire.Volume{{Name: "v"}}))
		Expect(s.Programs[0].Mounts).To(Equal([]wire.VolumeMount{
			{Path: "/v", Volume: "v", SubPath: "c"},
			{Path: "/v/in", Volume: "v", SubPath: "a/b", ReadOnly: true},
		}))
	})

	part := func(keys string) string {
		return appWith("volumeMounts: [{name: v, mountPath: /v, "+keys+"}]",
			"envFrom: [{secretRef: {name: db}}]", "<volumes: [{name: v}]") + stores
	}
	DescribeTable("are refused", func(text, fact string) {
		Expect(refusal(text)).To(And(ContainSubstring(fact), Not(ContainSubstring("admin"))))
	},
		Entry("unknown", appWith("volumeMounts: [{name: v, mountPath: /v}]"), "pod.yaml:8: app mounts the volume v, which"),
		Entry("named twice", appWith("<volumes: [{name: v}, {name: v}]"), "already a volume called v"),
		Entry("named as a path", appWith("<volumes: [{name: ../v}]"), `name of a volume cannot be "../v"`),
		Entry("a subPath that leaves", part("subPath: a/../../b"), "must stay within its volume"),
		Entry("a secret that leaves", part("subPathExpr: $(user)"), "must stay within its volume"),
		Entry("a variable not set", part("subPathExpr: $(B)"), "needs the variable B"),
		Entry("an item that leaves", mounting("secret: {secretName: db, items: [{key: user, path: /a}]}"),
			"must stay within its volume"),
		Entry("a key that leaves", mounting("configMap: {name: c}")+workload("v1", "ConfigMap", "name: c", "data: {../a: b}"),
			"cannot name a file"),
		Entry("a file in a file", mounting("secret: {secretName: db, items: [{key: user, path: a}, {key: user, path: a/b}]}"),
			"a is both a file and a folder"),
		Entry("a mode in decimal", mounting("secret: {secretName: db, defaultMode: 644}"), "write it in octal"),
	)
})
